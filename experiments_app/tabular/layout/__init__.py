"""From records to a table: its header, the tool that wrote it, and the rows that count."""
