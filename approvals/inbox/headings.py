"""What a request is called in a list, a heading or a message."""

from workflows.runtime import display
from workflows.runtime.models import Instance


def summary(instance: Instance) -> display.Summary:
    """The title is never empty."""
    found = display.summary(instance.graph, instance.values)
    return found._replace(title=found.title or f"{instance.graph.title} {instance.entity_id}".strip())


def requester(instance: Instance) -> str:
    return instance.current.origin.initiator_name


def about(instance: Instance, title: str, *more: str) -> str:
    """The line under a title."""
    workflow = "" if title.startswith(instance.graph.title) else instance.graph.title
    return " · ".join(filter(None, (requester(instance), workflow, *more)))
