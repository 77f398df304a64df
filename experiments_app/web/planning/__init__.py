"""The design, its rehearsal and its amendments."""
