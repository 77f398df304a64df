"""Accounts, members and what is emailed to them."""
