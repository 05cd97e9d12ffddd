"""E-mail: the outbox, and the SendEmail action."""
