"""From a file of any format and layout to a `Sheet`: named columns of cells."""
