"""What approvers use: the inbox, the task page and a request's own page."""
