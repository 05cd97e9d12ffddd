"""Absolute addresses of pages, for text that leaves Signoff."""

from django.urls import NoReverseMatch, reverse

from workflows import conf


def _absolute(name: str, key: object) -> str:
    try:
        return conf.site_url() + reverse(f"signoff:{name}", args=[key])
    except NoReverseMatch:  # A host that uses the engine without its pages.
        return ""


def instance_url(instance_id: object) -> str:
    return _absolute("request", instance_id)


def task_url(task_id: object) -> str:
    return _absolute("task", task_id)
