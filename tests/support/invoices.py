"""A host's business table, for tests of SQL and bindings."""

import uuid

import pytest
from django.apps import AppConfig, apps
from django.conf import settings
from django.db import connection, models


@pytest.fixture
def invoices(db, monkeypatch):
    """The model `shop.Invoice` on the table `invoice`. It exists for one test, so no migration sees it."""
    shop = AppConfig.create("tests.support")
    shop.label, shop.apps = "shop", apps
    shop.import_models()
    monkeypatch.setitem(apps.app_configs, "shop", shop)

    class Invoice(models.Model):
        uid = models.UUIDField(default=uuid.uuid4)
        code = models.CharField(max_length=50, default="")
        company_id = models.IntegerField(null=True)
        status = models.CharField(max_length=20, default="Draft")
        total = models.DecimalField(max_digits=12, decimal_places=2, default=0)
        due = models.DateField(null=True)
        seen_at = models.DateTimeField(null=True)
        lines = models.JSONField(null=True)
        owner = models.ForeignKey(settings.AUTH_USER_MODEL, models.DO_NOTHING, null=True, related_name="+")

        class Meta:
            app_label = "shop"
            db_table = "invoice"

        def __str__(self):
            return self.code

        def save(self, **kwargs):
            assert self._state.adding, "A binding must not call save()."
            super().save(**kwargs)

    editor = connection.schema_editor()
    editor.deferred_sql = []
    with connection.cursor() as cursor:
        cursor.execute(editor.table_sql(Invoice)[0])
    yield Invoice
    del apps.all_models["shop"]["invoice"]
    apps.clear_cache()
    if not connection.in_atomic_block:
        with connection.cursor() as cursor:
            cursor.execute("DROP TABLE invoice")
