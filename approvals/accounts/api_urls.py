from django.urls import path

from approvals.accounts import api

urlpatterns = [
    path("account", api.Account.as_view(), name="account"),
    path("account/password", api.Password.as_view(), name="account_password"),
    path("account/tokens", api.Tokens.as_view(), name="account_tokens"),
    path("account/tokens/<int:id>", api.OneToken.as_view(), name="account_token"),
    path("cover", api.Covers.as_view(), name="covers"),
    path("cover/<int:id>", api.OneCover.as_view(), name="cover"),
    path("invitations", api.Invitations.as_view(), name="invitations"),
]
