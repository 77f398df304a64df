"""How requests and answers travel, whichever page or endpoint they are for."""
