"""What stands under a request's title."""

from workflows.runtime.models import Instance


def requester(instance: Instance) -> str:
    return instance.current.origin.initiator_name


def about(instance: Instance, title: str, *more: str) -> str:
    """The line under a title."""
    workflow = "" if title.startswith(instance.graph.title) else instance.graph.title
    return " · ".join(filter(None, (requester(instance), workflow, *more)))
