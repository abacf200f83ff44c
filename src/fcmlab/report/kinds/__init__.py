"""The figures that only one kind of study has: a module for each, with `plates(analysis)`."""
