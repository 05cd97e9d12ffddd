"""What requesters use: the catalogue, forms and their own requests."""
