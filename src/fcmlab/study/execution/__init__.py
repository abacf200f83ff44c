"""Planning the runs of a study, and computing them."""
