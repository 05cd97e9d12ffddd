"""A definition's keys (id, name, slug) and the other details that it is listed by."""

from typing import Any

from django.core.validators import slug_unicode_re
from django.db.models import Q
from django.utils.text import slugify
from django.utils.translation import gettext as _

from workflows.core.language.description import NAME_LENGTH
from workflows.definitions.models import Definition
from workflows.directory.names import fold, is_id, storable

DETAILS = ("name", "slug", "label", "entity_type", "category")


def named(key: str) -> Q:
    """A filter for the definitions of this id, name or slug."""
    return Q(pk=key) if is_id(key) else Q(name=key) | Q(slug=key)


def slug_of(name: str) -> str:
    return slugify(name, allow_unicode=True)[:NAME_LENGTH]


def problems(definition: Definition, details: dict[str, Any]) -> dict[str, str]:
    """What is wrong with giving a definition, saved or not, these details."""
    found = {}
    for field, value in details.items():
        if not isinstance(value, str) or not storable(value) or len(value) > NAME_LENGTH or "\n" in value:
            message = _("The %(field)s must be one line of at most %(most)s characters.")
            found[field] = message % {"field": field.replace("_", " "), "most": NAME_LENGTH}
    keys = {field: details[field] for field in ("name", "slug") if field in details and field not in found}
    others = Definition.objects.filter(company=definition.company_id).exclude(pk=definition.pk)
    taken = {fold(key): name for name, slug in others.values_list("name", "slug") for key in (name, slug)}
    for field, key in keys.items():
        if key.isdigit():
            message = _('The %(field)s "%(key)s" would be read as an id. Add a letter.')
        elif not slug_of(key):
            message = _("The %(field)s needs at least one letter.")
        elif field == "slug" and not slug_unicode_re.fullmatch(key):
            message = _('The slug "%(key)s" may hold only letters, digits, hyphens and underscores.')
        elif fold(key) in taken:
            message = _('The %(field)s "%(key)s" already means the workflow %(other)s. Choose another.')
        else:
            continue
        found[field] = message % {"field": field, "key": key, "other": taken.get(fold(key))}
    return found
