"""The admin as a whole: its menu, and the figures on its home page."""
