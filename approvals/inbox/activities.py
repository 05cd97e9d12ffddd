"""A host's own page for a step."""

import logging

from django.urls import NoReverseMatch, reverse

from workflows.core.graph import Node
from workflows.runtime import ids

logger = logging.getLogger(__name__)


def url(node: Node | None, task_id: str, decision: str = "") -> str:
    """Empty if the step uses the built-in form."""
    if node is None or not node.activity:
        return ""
    query = {"task": task_id, "instance": ids.split(task_id)[0]} | ({"decision": decision} if decision else {})
    for arguments in ([task_id], []):
        try:
            return reverse(node.activity, args=arguments, query=query)
        except NoReverseMatch:
            continue
    logger.warning("The Activity %r of node %r names no page, so the built-in form is used.", node.activity, node.key)
    return ""
