"""The times of a table's rows: finding and parsing them, sorting by them, and their spacing."""
