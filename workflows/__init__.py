"""The approval engine. Host code uses `workflows.engine`."""
