"""The table that a definition's newest version holds."""

from django.utils.translation import gettext as _

from workflows import conf
from workflows.core.stages import reading
from workflows.core.stages.reading import Stored
from workflows.core.stages.table import Field, Kind, Row, Table, Who
from workflows.definitions.models import Definition


def starter() -> Table:
    return Table((Field("title", _("Title"), required=True),), (Row("1", Who(Kind.MANAGER)),))


def current(definition: Definition) -> Stored | None:
    """None for a workflow that is no stage list. One without a version can still become one."""
    head = definition.head
    return reading.read(head.xml, conf.limits()) if head else Stored(starter(), "", edited=False)


def base_hash(definition: Definition) -> str:
    return definition.head.hash if definition.head else ""
