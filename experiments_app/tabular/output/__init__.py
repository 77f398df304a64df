"""Sheets and forms for spreadsheets and survey tools."""
