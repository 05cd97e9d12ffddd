"""The admin screens. Importing each module registers its own."""

from notifications.admin import connections, deliveries, signers

__all__ = ["connections", "deliveries", "signers"]
