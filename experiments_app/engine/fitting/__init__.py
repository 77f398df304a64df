"""From rows to a fitted surface, and the treatment that it favours."""
