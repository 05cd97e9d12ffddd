"""A language model that proposes changes to the workflow on the canvas. It saves nothing."""
