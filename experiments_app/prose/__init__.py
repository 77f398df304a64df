"""Designs, numbers and findings in plain words. No Django."""
