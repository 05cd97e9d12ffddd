"""The API routes of notifications, preferences, push devices and subscriptions."""
