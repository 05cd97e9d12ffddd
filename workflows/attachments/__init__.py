"""Files that people attach to requests."""
