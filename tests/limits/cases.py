"""Input past each size limit, just past and far past, with each interface that takes it.

The tests check the refusals just past the limits, and benchmarks/limits.py checks and times them all.
"""

import io
import json
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from django.core.files.uploadedfile import SimpleUploadedFile
from django.core.management import CommandError, call_command
from django.test import Client
from django.urls import reverse

from tests.support import xml
from workflows import engine
from workflows.core.errors import Refused
from workflows.core.limits import KIB, MIB
from workflows.definitions import publishing
from workflows.runtime.models import Instance

# About the most that an API body and a page's form can hold. Beyond, the body itself is refused unread.
_BODY, _FORM = 7 * MIB, 2 * MIB
# The JSON reader itself gives up at about a thousand levels.
_UNREADABLE = "context_depth|maximum recursion depth"


class Case(NamedTuple):
    input: str
    interface: str
    # What the refusal must match: it names the limit.
    names: str
    # Gives the words of the answer.
    send: Callable[[], str]


def _said(call, *args, **kwargs):
    try:
        return repr(call(*args, **kwargs))
    except Refused as refusal:
        return f"{refusal.detail} {refusal.extra}"


def _command(*args):
    output = io.StringIO()
    try:
        call_command(*args, stdout=output, stderr=output)
    except CommandError as error:
        output.write(str(error))
    except SystemExit:
        pass
    return output.getvalue()


def _setting(key, value):
    return xml.node(key, "Action", f'<Payload><Set Name="text" Value="{value}"/></Payload>', ActionType="SetVariables")


def _guarded(expression):
    edges = [xml.edge("start", "way"), xml.edge("way", "approved", Expression=expression), xml.edge("way", "rejected")]
    return xml.workflow([xml.node("way", "Decision")], edges)


def _nodes(count):
    return xml.workflow([f'<Node Key="n{number}" Type="End"/>' for number in range(count)], [])


def _nested(depth):
    value = []
    for _level in range(depth - 2):
        value = [value]
    return {"a": value}


class Doors:
    """The ways in, as a superuser who has a task to decide."""

    def __init__(self, office, folder, *, far):
        self.office, self.file, self._far = office, folder / "input", far
        self.user = office.hire("root", is_superuser=True, is_staff=True)
        self.client = Client(HTTP_HOST="127.0.0.1")
        self.client.force_login(self.user)
        self.flow = office.publish(xml.gate(xml.user("root")))
        self.run = engine.start("Flow", user=office.alice)
        self.task = str(self.run.open_tasks[0].id)

    def sizes(self, *just_past, far):
        return [*just_past, *(far if self._far else ())]

    def untouched(self):
        self.flow.refresh_from_db()
        return (self.flow.draft, [each.entry_count for each in Instance.objects.all()]) == (None, [1])

    def python(self, call, *args, **kwargs):
        return f"Python {call.__name__}", partial(_said, call, *args, user=self.user, **kwargs)

    def _post(self, path, data, **options):
        return self.client.post(path, data, follow=True, **options).text

    def http(self, route, body):
        path = reverse("signoff:api:definitions").removesuffix("definitions") + route.format(id=self.run.id)
        text = body if isinstance(body, str) else json.dumps(body, separators=(",", ":"))
        return f"HTTP {route}", partial(self._post, path, text, content_type="application/json")

    def page(self, name, *args, **form):
        if "file" in form:
            form["file"] = SimpleUploadedFile("input.csv", form["file"])
        return name, partial(self._post, reverse(name, args=args), form)

    def command(self, name, content, *args):
        self.file.write_bytes(content)
        return f"signoff {name}", partial(_command, name, str(self.file), *args)


def _each(label, names, *doors):
    return (Case(label, interface, names, send) for interface, send in doors)


def definitions(at):
    for label, names, source in at.sizes(
        ("definition of 2 MiB + 1", "definition_bytes", _nodes(1).ljust(2 * MIB + 1)),
        ("2,001 nodes", "definition_nodes", _nodes(2000)),
        ("expression of 4,001", "4,?000", _guarded("@a == 1".ljust(4001, "0"))),
        ("expression 33 deep", "32 levels", _guarded("(" * 33 + "@a == 1" + ")" * 33)),
        far=[
            ("definition of 7 MiB", "definition_bytes", _nodes(1).ljust(_BODY)),
            ("60,000 nodes", "definition_nodes", _nodes(60_000)),
            ("expression of 1,900,000", "4,?000", _guarded("@a==1 OR " * 211_111 + "true")),
            ("expression 1,990 deep", "32 levels", _guarded("(" * 1990 + "@a == 1" + ")" * 1990)),
        ],
    ):
        yield from _each(
            label,
            names,
            at.python(publishing.save, definition=at.flow, xml=source, publish=True),
            at.http("definitions", {"name": "New", "xml": source, "publish": True}),
            at.http("definitions/Flow/save", {"xml": source, "publish": True}),
            *(
                at.http(f"definitions/{route}", {"xml": source})
                for route in ("validate", "Flow/simulate", "Flow/backtest")
            ),
            at.page("admin:signoff_definitions_definition_change", at.flow.pk, file=source.encode(), check=""),
            *(at.command(name, source.encode()) for name in ("lint", "publish", "simulate")),
        )


def contexts(at):
    def through_http(text):
        yield at.http("instances/start", f'{{"workflow": "Flow", "context": {text}}}')
        yield at.http("instances/start-many", f'{{"workflow": "Flow", "items": [{{"context": {text}}}]}}')
        yield at.http("instances/preview", f'{{"workflow": "Flow", "context": {text}}}')
        yield at.http("events", f'{{"event": "Made", "data": {text}}}')
        yield at.http("events", f'{{"event": "Made", "changes": {text}}}')
        yield at.http("instances/{id}/update", f'{{"data": {text}}}')
        yield at.http("instances/{id}/approve", f'{{"node": "gate", "decision": "Approve", "data": {text}}}')
        yield at.http("definitions/Flow/simulate", f'{{"context": {text}}}')

    def through_python(value):
        yield at.python(engine.start, "Flow", context=value)
        yield at.python(engine.emit, "Made", data=value)
        yield at.python(engine.update, at.run.id, value)
        yield at.python(engine.decide, at.run.id, "gate", decision="Approve", data=value)

    for label, make in at.sizes(
        ("context of 256 KiB + 1", lambda: {"a": "x" * (256 * KIB - 7)}),
        far=[
            ("context of 500,000 decimals", lambda: {"a": [0.5] * 500_000}),
            ("context of 7 MiB of decimals", lambda: {"a": [0.5] * (_BODY // 4)}),
            ("context of 7 MiB of lists", lambda: {"a": [[]] * (_BODY // 3)}),
            ("context of 7 MiB of keys", lambda: dict.fromkeys(map(str, range(_BODY // 11)), 0)),
        ],
    ):
        text = json.dumps(value := make(), separators=(",", ":"))
        yield from _each(label, "context_bytes|262144 bytes", *through_python(value), *through_http(text))
    for depth in at.sizes(33, far=[50_000]):
        text = '{"a":' + "[" * (depth - 1) + "]" * (depth - 1) + "}"
        yield from _each(
            f"context {depth:,} deep", "context_depth", *through_python(_nested(depth)), *through_http(text)
        )
        command = at.command("simulate", at.flow.live.xml.encode(), "--context", text)
        yield from _each(f"context {depth:,} deep", _UNREADABLE, command)
    field = xml.element("Field", Name="a", Type="Json")
    form = at.office.publish(xml.chain(xml.approval("gate", xml.user("manager")), fields=field, name="Form"))
    for label, names, text in (
        ("context of 2 MiB", "context_bytes", json.dumps([0.5] * (_FORM // 5))),
        ("context 33 deep", "context_depth", "[" * 32 + "]" * 32),
        ("context 100,000 deep", _UNREADABLE, "[" * 100_000 + "]" * 100_000),
    ):
        yield from _each(label, names, at.page("signoff:new_request", form.pk, **{"f-shown": "1", "f.a": text}))


def comments(at):
    for length in at.sizes(10_001, far=[_FORM]):
        text, vote = "x" * length, {"task": at.task, "decision": "Approve"}
        yield from _each(
            f"comment of {length:,}",
            "10,?000",
            at.python(engine.decide, comment=text, **vote),
            at.python(engine.comment, at.run.id, text),
            at.python(engine.cancel, at.run.id, reason=text),
            at.http("instances/{id}/approve", vote | {"comment": text}),
            at.http("instances/{id}/comments", {"text": text}),
            at.http("instances/{id}/cancel", {"reason": text}),
            at.http("tasks/decide", {"items": [vote | {"comment": text}]}),
            at.page("signoff:task", at.task, action="comment", comment=text),
            at.page("signoff:inbox", comment=text, **vote),
        )


def runs(at):
    """What is small as it is sent, and grows while it runs."""
    # A loop has to wait, but not for a day in the past.
    nodes = [xml.node("wait", "Delay", Until="@day"), xml.node("way", "Decision")]
    edges = [xml.edge("start", "wait"), xml.edge("wait", "way"), xml.edge("way", "approved", Expression="@day IS NULL")]
    looping = xml.workflow(nodes, [*edges, xml.edge("way", "wait")], name="Loop")
    cube = "{{#each a}}{{#each ../a}}{{#each ../../a}}%s{{/each}}{{/each}}{{/each}}"
    for label, names, source, context in at.sizes(
        ("endless automatic steps", "1,?000", looping, {"day": "2000-01-01"}),
        (
            "rendered text of 1 MiB + 1",
            "1,?048,?576",
            xml.chain(_setting("set", "{{a}}" * 8 + "x"), name="Long"),
            {"a": "x" * 128 * KIB},
        ),
        far=[
            (
                "rendered text of 1 TB",
                "1,?048,?576|too much work",
                xml.chain(_setting("set", cube % "x"), name="Huge"),
                {"a": [0] * 10_000},
            )
        ],
    ):
        name = at.office.publish(source).name
        yield from _each(
            label,
            names,
            at.python(engine.start, name, context=context),
            at.http("instances/start", {"workflow": name, "context": context}),
            at.http("definitions/Flow/simulate", {"xml": source.replace(f'"{name}"', '"Flow"'), "context": context}),
            at.command("simulate", source.encode(), "--context", json.dumps(context)),
        )


def batches(at):
    for count in at.sizes(1001, far=[80_000]):
        votes = [{"task": at.task, "decision": "Approve"}] * count
        yield from _each(
            f"batch of {count:,}",
            "1,?000",
            at.python(engine.start_many, "Flow", [{}] * count),
            at.python(engine.decide_many, votes),
            at.http("instances/start-many", {"workflow": "Flow", "items": [{}] * count}),
            at.http("tasks/decide", {"items": votes}),
        )
    yield from _each("batch of 1,001", "1,?000", at.page("signoff:inbox", task=[at.task] * 1001, decision="Approve"))


def uploads(at):
    for label, size in at.sizes(("upload of 25 MiB + 1", 25 * MIB + 1), far=[("upload of 60 MiB", 60 * MIB)]):
        content = b"x" * size
        yield from _each(
            label,
            r"upload_bytes|26,?2\d\d,?\d\d\d",
            at.page("signoff:api:attachments", file=content),
            at.page("signoff:upload", at.office.company.pk, file=content),
            at.page("admin:signoff_directory_membership_import", file=content),
            at.command("import_people", content),
        )


KINDS = (definitions, contexts, comments, runs, batches, uploads)
