"""A stored decision as charts and tables, which several pages show."""
