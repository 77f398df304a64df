"""The program that turns a workbook into lines of JSON, in a process of its own.

It runs as a top-level package, so that it starts without NumPy, and imports nothing from the rest of the project.
"""

NOT_CALCULATED = "#NOT CALCULATED"  # stands for a formula whose result was not saved
