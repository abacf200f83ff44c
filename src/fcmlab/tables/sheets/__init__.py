"""Reading any format and layout as a `Sheet` of named columns, and parsing its numbers."""
