"""Sessions, and the relay that carries their sealed frames."""
