"""The time of each row: its column, its dates, the order of the rows, and their calendar."""
