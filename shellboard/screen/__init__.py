"""An emulated terminal, and the escape sequences that redraw it elsewhere."""
