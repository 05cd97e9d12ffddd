"""The inline actions that need a database. SetVariables needs none, and is part of the core."""

from typing import Any

from workflows.core import actions
from workflows.core.expressions import Unanswerable, parse_path
from workflows.core.world import Blocked
from workflows.directory import lookups
from workflows.runtime import authored_sql
from workflows.runtime.actions import ActionCall, register


@register(actions.EXECUTE_SQL)
def execute_sql(call: ActionCall) -> Any:
    return authored_sql.run(call.payload.text, call.variables, want_result=call.wants_result)


@register(actions.LOOKUP)
def lookup(call: ActionCall) -> Any:
    try:
        matches = {
            match.attributes["Column"]: parse_path(text).read(call.variables) if text.startswith("@") else text
            for match in call.payload.all("Match")
            for text in [match.attributes["Value"]]
        }
        return lookups.find(call.origin.company_id, call.payload.get("Table"), matches)
    except (lookups.NoMatch, Unanswerable) as cause:
        raise Blocked(str(cause)) from None
