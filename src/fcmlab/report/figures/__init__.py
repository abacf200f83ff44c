"""The figures that any kind of study gets. Each module yields some from `figures(analysis)`."""
