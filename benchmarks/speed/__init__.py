"""The speed benchmark. `python -m benchmarks.speed --help` runs it, and docs/speed.md gives the method."""
