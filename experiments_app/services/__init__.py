"""Every write: one function for each thing that a user does."""
