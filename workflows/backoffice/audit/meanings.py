"""What a text in the trail's search box can mean. The trail's index holds no words, so each meaning is a filter."""

from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from django.contrib.auth import get_user_model
from django.db.models import Q
from django.utils.translation import gettext as _

from workflows.backoffice.audit import search, subjects
from workflows.backoffice.audit.search import Filters, Scope
from workflows.definitions.models import Definition
from workflows.directory import access
from workflows.directory.names import fold
from workflows.runtime import ids
from workflows.runtime.callers import display_name

MOST = 10
_PEOPLE_READ = 200


class Meaning(NamedTuple):
    """`value` is as the form's `field` takes it."""

    label: str
    field: str
    value: Any
    exact: bool


def _people(text: str, scope: Scope) -> Iterator[Meaning]:
    model = get_user_model()
    known = (model.USERNAME_FIELD, model.get_email_field_name(), "first_name", "last_name", "name", "full_name")
    columns = [field.name for field in model._meta.fields if field.name in known]
    people = model._default_manager.filter(access.belongs_to_any(scope.companies))
    for word in text.split():
        people = people.filter(Q(*((f"{name}__icontains", word) for name in columns), _connector=Q.OR))
    found: dict[str, Any] = {str(each.pk): each for each in people.order_by(model.USERNAME_FIELD)[:_PEOPLE_READ]}
    # The very username also finds a superuser, a deleted account or somebody in a workflow that is audited by itself,
    # but only one that this trail shows.
    key = subjects.known_key(text) if not text.isdecimal() else None
    if key and key not in found and search.page(scope, Filters(person=key))[0]:
        yield Meaning(_("the person %s") % text, "person", text, True)
    for person in found.values():
        username, name = person.get_username(), display_name(person)
        exact = fold(text) in map(fold, (username, name, str(getattr(person, known[1], ""))))
        yield Meaning(
            _("the person %s") % (name if name == username else f"{name} ({username})"), "person", username, exact
        )


def find(text: str, scope: Scope, workflows: Mapping[int, str], types: Mapping[str, str]) -> list[Meaning]:
    """Whole matches first. `workflows` and `types` are the form's choices."""
    found, wanted = [], fold(text)
    if search.requests(scope, text).exists():
        words = _("the request %s") if ids.parse(text) else _("the requests with the entity id %s")
        found.append(Meaning(words % text, "request", text, True))
    found += _people(text, scope)
    for key, *names in Definition.objects.filter(pk__in=workflows).order_by("name").values_list("pk", "name", "label"):
        if any(wanted in fold(name) for name in names):
            found.append(Meaning(_("the workflow %s") % workflows[key], "workflow", key, wanted in map(fold, names)))
    for type, label in types.items():
        if wanted in fold(label) or wanted == type:
            found.append(Meaning(_("the event “%s”") % label, "type", type, wanted in (type, fold(label))))
    return sorted(found, key=lambda meaning: not meaning.exact)[:MOST]
