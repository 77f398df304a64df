"""A running study: what to do next, its batches and their sheets."""
