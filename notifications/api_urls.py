from django.urls import path

from notifications.api import people, subscriptions

urlpatterns = [
    path("notifications", people.Notifications.as_view(), name="notifications"),
    path("notifications/read", people.Read.as_view(), name="notifications_read"),
    path("notifications/preferences", people.OwnPreferences.as_view(), name="notification_preferences"),
    path("notifications/devices", people.Devices.as_view(), name="push_devices"),
    path("notifications/devices/remove", people.DeviceRemoval.as_view(), name="push_device_removal"),
    path("subscriptions", subscriptions.Subscriptions.as_view(), name="subscriptions"),
    path("subscriptions/<int:id>", subscriptions.OneSubscription.as_view(), name="subscription"),
]
