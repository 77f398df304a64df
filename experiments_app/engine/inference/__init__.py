"""What a report may claim."""
