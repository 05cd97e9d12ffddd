from django.contrib.auth.views import LogoutView
from django.urls import path

from approvals.accounts import entry, views
from approvals.links.views import follow

urlpatterns = [
    path("sign-in", entry.SignIn.as_view(), name="login"),
    path("sign-out", LogoutView.as_view(next_page="signoff:login"), name="logout"),
    path("sso", entry.sso, name="sso"),
    path("sso/return", entry.sso_return, name="sso_return"),
    path("password/forgot", entry.forgot_password, name="password_forgot"),
    path("password/set", entry.set_password, name="password_set"),
    path("account", views.account, name="account"),
    path("account/password", views.password, name="account_password"),
    path("account/tokens", views.own_tokens, name="account_tokens"),
    path("account/tokens/<int:id>/revoke", views.revoke_token, name="account_token_revoke"),
    path("account/cover", views.own_cover, name="account_cover"),
    path("account/cover/<int:id>/end", views.end_cover, name="account_cover_end"),
    path("tasks/<uuid:id>/link", follow, name="task_link"),
]
