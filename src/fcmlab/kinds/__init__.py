"""The kinds of study. A kind says which problems a study builds, and how runs are scored."""
