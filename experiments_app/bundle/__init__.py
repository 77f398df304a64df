"""The replication bundle: a study's whole record as a zip of plain files. No Django."""
