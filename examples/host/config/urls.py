from django.contrib.auth.views import LoginView
from django.urls import include, path
from django.views.generic import DetailView, ListView
from signoff.admin import add_screens

from config.sites import site
from shop.models import PurchaseOrder

add_screens(site)

urlpatterns = [
    path("", ListView.as_view(model=PurchaseOrder), name="orders"),
    path("orders/<int:pk>/", DetailView.as_view(model=PurchaseOrder), name="order"),
    path("login/", LoginView.as_view(), name="login"),
    path("office/", site.urls),
    path("tools/signoff/", include("signoff.urls")),
]
