"""The program that turns a workbook, Stata or SPSS file into lines of JSON, in a process of its own.

It runs as a top-level package, so that it starts quickly, and imports nothing from the rest of the project.
"""

NOT_CALCULATED = "#NOT CALCULATED"  # stands for a formula whose result was not saved
