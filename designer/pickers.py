"""What an author can pick from in one company."""

from typing import Any

from django.contrib.auth import get_user_model
from django.db.models import Q

from notifications.models import Connection
from workflows.definitions.grants import roles_in
from workflows.directory import access
from workflows.directory.models import Calendar, LookupTable
from workflows.runtime.callers import display_name

MOST_PEOPLE = 20


def offered(company_id: int) -> dict[str, Any]:
    def names(rows: Any) -> list[str]:
        return list(rows.order_by("name").values_list("name", flat=True))

    tables = LookupTable.objects.filter(company=company_id).order_by("name").prefetch_related("columns")
    return {
        "roles": names(roles_in(company_id)),
        "calendars": names(Calendar.objects.filter(company=company_id)),
        "connections": names(Connection.objects.filter(company=company_id)),
        "tables": [{"name": table.name, "columns": [each.name for each in table.columns.all()]} for table in tables],
    }


def people(company_id: int, typed: str) -> list[dict[str, str]]:
    """The first few people in whose username or name each typed word occurs."""
    model = get_user_model()
    own = {field.name for field in model._meta.fields}
    searched = [name for name in (model.USERNAME_FIELD, "first_name", "last_name") if name in own]
    found = access.people(company_id).order_by(model.USERNAME_FIELD)
    for word in typed.split()[:5]:
        found = found.filter(Q(*((f"{name}__icontains", word) for name in searched), _connector=Q.OR))
    return [{"username": user.get_username(), "name": display_name(user)} for user in found[:MOST_PEOPLE]]
