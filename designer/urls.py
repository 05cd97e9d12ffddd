from django.urls import path
from django.views.i18n import JavaScriptCatalog

from designer import views
from designer.assistant.views import Assistant

urlpatterns = [
    path("-/catalogue.js", JavaScriptCatalog.as_view(), name="designer_catalogue"),
    path("-/language", views.Language.as_view(), name="designer_language"),
    path("<key>", views.designer, name="designer"),
    path("<key>/pickers", views.Pickers.as_view(), name="designer_pickers"),
    path("<key>/people", views.People.as_view(), name="designer_people"),
    path("<key>/message", views.Message.as_view(), name="designer_message"),
    path("<key>/assistant", Assistant.as_view(), name="designer_assistant"),
]
