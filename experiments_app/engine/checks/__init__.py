"""The signs that a batch's results are not what they seem."""
