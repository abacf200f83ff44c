"""The kinds of study, each in a package of its own."""
