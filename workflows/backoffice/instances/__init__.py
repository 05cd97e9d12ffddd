"""Finding requests, reading one, and mending them through the engine."""
