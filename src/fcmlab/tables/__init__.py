"""Reading series and tables from files or memory, finding their holes, and writing tables."""
