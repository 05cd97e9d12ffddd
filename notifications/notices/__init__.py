"""Telling people, without any authoring, what the engine did that concerns them."""
