"""Writing, rehearsing and amending a design."""
