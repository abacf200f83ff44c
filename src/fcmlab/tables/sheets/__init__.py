"""From a file of any format and layout to a `Sheet` of named columns, and to their numbers."""
