"""The `series` kind of study: learning maps whose concepts are fuzzy clusters of one series."""
