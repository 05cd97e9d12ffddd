from django.contrib import admin
from django.urls import include, path
from django.views.generic import RedirectView

from approvals.accounts.entry import SignIn

urlpatterns = [
    # The admin's own forms would be second ways to try a password.
    path("admin/login/", SignIn.as_view(next_page="admin:index")),
    path("admin/password_change/", RedirectView.as_view(pattern_name="signoff:account_password")),
    path("admin/", admin.site.urls),
    path("", include("signoff.urls")),
]
