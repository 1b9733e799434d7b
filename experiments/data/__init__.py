"""Generated data that several studies share."""
