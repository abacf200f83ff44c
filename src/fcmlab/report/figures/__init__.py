"""The figures of any study: a module for each subject, with `figures(analysis)`."""
