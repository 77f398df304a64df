"""From live cubes to a sheet: the menu, who takes part, the money and the draw."""
