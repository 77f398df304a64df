"""The parts of a design, its formulas, and the checks that they agree."""
