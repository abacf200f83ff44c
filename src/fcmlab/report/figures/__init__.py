"""The figures of every study: a module for each subject, with `plates(analysis)`."""
