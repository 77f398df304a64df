"""The report, on a page and as a file."""
