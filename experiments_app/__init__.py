"""BLiN Field: adaptive field experiments."""
