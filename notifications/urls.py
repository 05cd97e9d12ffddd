from django.urls import path

from notifications import views

urlpatterns = [
    path("notifications", views.page, name="notifications"),
    path("notifications/count", views.count, name="notification_count"),
    path("notifications/read", views.read_all, name="notifications_read"),
    path("notifications/settings", views.preferences, name="notification_settings"),
    path("notifications/<int:id>", views.open_one, name="notification"),
]
