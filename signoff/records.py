"""Which requests are about a model's object."""

from collections.abc import Collection
from typing import Any

from django.apps import apps
from django.db.models import Model

from workflows.core.graph import Binding
from workflows.runtime import visibility
from workflows.runtime.models import Instance


def bound_model(binding: Binding | None) -> type[Model] | None:
    if binding is None:
        return None
    for model in apps.get_models():
        meta = model._meta
        if meta.label_lower == binding.model.lower() or (
            meta.db_table.lower() == binding.table.lower() and not meta.proxy
        ):
            return model
    return None


def binds(binding: Binding | None, kind: type[Model]) -> bool:
    model = bound_model(binding)
    return model is not None and model._meta.concrete_model is kind._meta.concrete_model


def field_named(kind: type[Model], name: str) -> Any:
    """The field that a binding means, by its name or its column's. None if there is none."""
    fields: Any = kind._meta.concrete_fields
    return next((f for f in fields if name.lower() in (f.name.lower(), f.attname.lower(), f.column.lower())), None)


def entity_id(record: Model, binding: Binding | None) -> str:
    by_pk = binding is None or (binding.model and binding.primary_key == "id")
    field = field_named(type(record), binding.primary_key) if binding and not by_pk else None
    return str(getattr(record, field.attname) if field else record.pk)


def _keys(record: Model) -> set[str]:
    """What a binding's PrimaryKey could name."""
    fields: Any = record._meta.concrete_fields
    return {str(getattr(record, field.attname)) for field in fields if field.unique}


def is_about(instance: Instance, record: Model, workflow: str) -> bool:
    """Anybody can start an unbound workflow on any entity id, so one counts only when it is asked for by name."""
    binding = instance.graph.binding
    meant = binds(binding, type(record)) if binding else instance.graph.name == workflow
    return meant and instance.entity_id == entity_id(record, binding)


def latest(records: Collection[Model], user: Any, workflow: str = "") -> dict[Any, Instance]:
    """By each record's primary key, the request that the user may see: one under way, else the newest."""
    owners: dict[str, list[Model]] = {}
    for record in records:
        for key in _keys(record):
            owners.setdefault(key, []).append(record)
    if not owners or not user.is_authenticated:
        return {}
    instances = visibility.instances(user).filter(entity_id__in=owners).select_related("company")
    if workflow:
        instances = instances.filter(definition__name=workflow)
    return {
        record.pk: instance
        for instance in sorted(instances, key=lambda each: (each.ended_at is None, each.pk))
        for record in owners[instance.entity_id]
        if is_about(instance, record, workflow)
    }
