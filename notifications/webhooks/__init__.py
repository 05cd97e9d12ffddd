"""Calls to other systems: the Webhook action, and subscriptions to instance events."""
