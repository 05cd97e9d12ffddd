"""The approval matrix that a finance team keeps in a spreadsheet, as the rows of a stage list."""
