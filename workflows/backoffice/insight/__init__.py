"""How each workflow performs, from totals that the worker keeps."""
