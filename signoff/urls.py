"""Every page and route. A host includes this once, under any prefix."""

from django.urls import include, path, re_path

from workflows.api.documentation import Unknown

app_name = "signoff"

_api = [
    # Before the next, where instances/preview would be an id. The busiest routes come early.
    path("", include("approvals.requests.api_urls")),
    path("", include("workflows.api.urls")),
    path("", include("approvals.inbox.api_urls")),
    path("", include("designer.api.urls")),
    path("", include("approvals.accounts.api_urls")),
    path("", include("notifications.api_urls")),
    re_path("", Unknown.as_view()),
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
