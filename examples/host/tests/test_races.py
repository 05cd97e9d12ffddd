from concurrent.futures import ThreadPoolExecutor, wait

from django.db import connection
from django.urls import reverse
from workflows import engine

from shop.admin import PurchaseOrderAdmin


def test_saving_an_order_does_not_overwrite_a_decision_made_meanwhile(
    transactional_db, office, order, client, monkeypatch
):
    run = engine.start("OrderApproval", entity_id=order.pk, user=office.alice)

    def reject():
        engine.decide(run.id, "review", decision="Reject", comment="No", user=office.morgan)
        connection.close()

    def save_late(self, request, obj, form, change):
        wait([pool.submit(reject)], timeout=2)
        obj.save()

    monkeypatch.setattr(PurchaseOrderAdmin, "save_model", save_late)
    client.force_login(office.alice)
    with ThreadPoolExecutor() as pool:
        url = reverse("admin:shop_purchaseorder_change", args=[order.pk])
        assert client.post(url, {"supplier": order.supplier, "total": order.total}).status_code == 302
    order.refresh_from_db()
    assert order.status == "Rejected"
