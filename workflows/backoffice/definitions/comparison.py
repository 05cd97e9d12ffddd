"""What differs in meaning between two versions, for the publish page and the history."""

from itertools import groupby
from typing import Any

from django.utils.translation import gettext as _

from workflows.backoffice.definitions import listings, review
from workflows.core import diff
from workflows.core.errors import Refused
from workflows.definitions import comparing
from workflows.definitions.models import Version

MOST_CHANGES = 500


def between(old: Version, new: Version) -> dict[str, Any] | None:
    """The context of `changes.html`. None when either has errors, and so no meaning."""
    try:
        found = diff.changes(comparing.graph(old), comparing.graph(new))
    except Refused:
        return None
    places = [
        (place, [(change, _listing(change)) for change in changes])
        for place, changes in groupby(found[:MOST_CHANGES], lambda change: change.place)
    ]
    return {"places": places, "more": max(0, len(found) - MOST_CHANGES)}


def _listing(change: diff.Change) -> listings.Listing | None:
    told = change.before in change.text and change.after in change.text
    return None if told else listings.difference(change.before, change.after)


@review.section(15)
def _changes(at: review.Review) -> review.Section | None:
    if at.live is None or (changes := between(at.live, at.draft)) is None:
        return None
    title = _("What changes since version %s") % at.live.number
    return review.Section(title, "signoff/definitions/changes.html", {"changes": changes})
