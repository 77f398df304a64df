"""Files that come in: results, rosters and pilots."""
