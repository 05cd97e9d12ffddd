from notifications.models.deliveries import Delivery, Mail, WebhookCall
from notifications.models.people import Device, Kind, Notification, Preferences, Topic
from notifications.models.webhooks import Connection, SigningKey, Subscription

__all__ = [
    "Connection",
    "Delivery",
    "Device",
    "Kind",
    "Mail",
    "Notification",
    "Preferences",
    "SigningKey",
    "Subscription",
    "Topic",
    "WebhookCall",
]
