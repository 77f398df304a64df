"""A study's team, its audit trail, and what only owners do."""
