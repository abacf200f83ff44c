"""The style, fonts and files of all figures."""
