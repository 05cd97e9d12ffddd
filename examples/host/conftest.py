from pathlib import Path

import pytest
from django.db import connection

from shop.models import PurchaseOrder

pytest_plugins = ["signoff.testing"]
# On SQLite one transaction writes at a time.
collect_ignore = ["tests/test_races.py"] if connection.vendor == "sqlite" else []


@pytest.fixture
def office(signoff_office):
    """alice buys. Her manager morgan reviews, and frankie of Finance too above 1,000. dana is a director."""
    office = signoff_office
    dana = office.hire("dana", "Directors", name="Dana Example")
    morgan = office.hire("morgan", manager=dana, name="Morgan Example", is_staff=True)
    office.grant(morgan, "shop.view_purchaseorder")
    office.grant(office.hire("frankie", "Finance", name="Frankie Example", is_staff=True), "shop.view_purchaseorder")
    alice = office.hire("alice", manager=morgan, name="Alice Example", is_staff=True)
    office.grant(alice, "shop.add_purchaseorder", "shop.change_purchaseorder")
    office.publish(Path(__file__).parent / "shop" / "order-approval.xml")
    return office


@pytest.fixture
def order(db):
    return PurchaseOrder.objects.create(supplier="Desks Ltd", total="5000.00")
