"""E-mail, in-app messages, web push and webhooks."""
