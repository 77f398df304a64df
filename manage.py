#!/usr/bin/env python
"""Run a `blin` command from the checkout."""

from blin_site.cli import main

if __name__ == "__main__":
    main()
