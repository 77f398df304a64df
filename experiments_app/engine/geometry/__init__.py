"""The treatment space and the cubes that tile it."""
