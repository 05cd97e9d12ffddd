"""Companies, their people and the reference data that workflows read."""
