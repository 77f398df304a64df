"""The two narrowing rules."""
