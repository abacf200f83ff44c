"""The `measured` kind of study: learning maps whose concepts are the columns of a table."""
