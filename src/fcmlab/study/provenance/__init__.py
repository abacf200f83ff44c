"""Recording what a study was made from: its settings, data, code and libraries."""
