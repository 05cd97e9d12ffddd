"""The demo's leave workflow, which is a stage list."""

from workflows.core.graph import FieldType
from workflows.core.stages.table import Condition, Field, Kind, Operator, Row, Settings, Table, Who

NAME = "Leave"
TABLE = Table(
    fields=(
        Field("kind", "Kind", FieldType.CHOICE, required=True, options="Holiday, Unpaid, Parental"),
        Field("first", "First day", FieldType.DATE, required=True),
        Field(
            "last",
            "Last day",
            FieldType.DATE,
            required=True,
            check="@last >= @first",
            message="The last day cannot come before the first.",
        ),
        Field("note", "Note", FieldType.LONG_TEXT),
    ),
    rows=(
        Row("1", Who(Kind.MANAGER)),
        Row("2", Who(Kind.ROLE, "HR"), (Condition("kind", Operator.IS_NOT, "Holiday"),)),
    ),
    settings=Settings(
        fallback=Who(Kind.ROLE, "HR"),
        deadline_days="2",
        remind_days="1",
        calendar="Office",
        escalate_to=Who(Kind.MANAGER),
    ),
)
