"""All that approvers and requesters touch."""
