"""Every page and route. A host includes this once, under any prefix."""

from django.urls import include, path

app_name = "signoff"

_api = [
    path("", include("designer.api.urls")),
    path("", include("approvals.inbox.api_urls")),
    path("", include("approvals.requests.api_urls")),
    path("", include("approvals.accounts.api_urls")),
    path("", include("notifications.api_urls")),
    # Last, because it answers every other address with a problem document.
    path("", include("workflows.api.urls")),
]

urlpatterns = [
    path("api/v1/workflow/", include((_api, "api"))),
    path("designer/", include("designer.urls")),
    path("", include("approvals.inbox.urls")),
    path("", include("approvals.requests.urls")),
    path("", include("signoff.sign_in")),
    path("", include("approvals.accounts.urls")),
    path("", include("notifications.urls")),
]
