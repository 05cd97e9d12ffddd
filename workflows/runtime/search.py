"""Finding requests by the words that people type."""

import re

from django.db.models import Q

from workflows.core import jsontext
from workflows.directory import spellings

_MOST_WORDS = 8
_COLUMNS = ("initiator_name", "entity_id", "flow_status", "definition__name", "definition__label")


def mentioning(words: str, path: str = "") -> Q:
    """A filter for the instances that mention every word. `path` leads to them, as `instance__` does from a task.

    No index helps, so apply it to one person's requests or tasks.
    """
    return Q(*(_mentions(word, path) for word in words.split()[:_MOST_WORDS]))


def _mentions(word: str, path: str) -> Q:
    """Regular expressions, since SQLite's LIKE folds only ASCII. The lookahead passes over the context's keys."""
    stored = {jsontext.dumps(word)[1:-1], *map(spellings.plain, spellings.numbers(word).values())}
    patterns = dict.fromkeys(_COLUMNS, re.escape(word)) | {
        "context": f'({"|".join(map(re.escape, stored))})(?![^"]*":)',
        "state": f'"initiator_name":"[^"]*{re.escape(word)}',
    }
    return Q(*((f"{path}{column}__iregex", pattern) for column, pattern in patterns.items()), _connector=Q.OR)
