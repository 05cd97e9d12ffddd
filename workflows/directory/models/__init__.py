from workflows.directory.models.calendars import Calendar
from workflows.directory.models.companies import Company, Membership
from workflows.directory.models.cover import Cover, CoverWorkflow
from workflows.directory.models.lookups import ColumnType, LookupColumn, LookupKey, LookupRow, LookupTable
from workflows.directory.models.tokens import Token
from workflows.directory.models.uploads import Upload

__all__ = [
    "Calendar",
    "ColumnType",
    "Company",
    "Cover",
    "CoverWorkflow",
    "LookupColumn",
    "LookupKey",
    "LookupRow",
    "LookupTable",
    "Membership",
    "Token",
    "Upload",
]
