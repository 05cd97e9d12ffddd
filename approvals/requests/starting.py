"""The form of a new request: its start fields and its record, a preview of its route, and sending it once."""

import secrets
from contextlib import suppress
from hashlib import sha256
from typing import Any

from django.http import HttpRequest, HttpResponse
from django.utils.translation import gettext as _

from approvals.requests.catalogue import Offer
from approvals.requests.entries import Entry
from approvals.requests.forms import FieldsForm
from workflows import engine
from workflows.api import idempotency
from workflows.core import jsontext
from workflows.core.errors import Refused
from workflows.core.graph import Field
from workflows.core.simulation import Route
from workflows.runtime import simulator
from workflows.runtime.callers import display_name


class StartForm(FieldsForm):
    def __init__(self, offer: Offer, request: HttpRequest) -> None:
        super().__init__(offer.graph, request, company_id=offer.definition.company_id)
        self.offer, self.sender = offer, display_name(request.user)
        # The same for every post of one filled-in form.
        self.token = request.POST.get("token", "").strip()[:64] or secrets.token_urlsafe(16)
        self.record = self._record_entry() if self.graph.binding or self.graph.entity_type else None

    def _record_entry(self) -> Entry | None:
        if not self.offer.may_name_record:
            return None
        graph, needed = self.graph, self.offer.needs_record
        title = _("%(entity)s id") % {"entity": graph.entity_type} if graph.entity_type else _("Record id")
        help = _("If this is about a record that exists already, give its number.")
        if graph.binding and needed:
            titles = ", ".join(graph.fields[name].title if graph.fields else name for name in graph.binding.fields)
            help = _("These are read from the record: %(fields)s.") % {"fields": titles}
        given = (self.request.POST if self.is_bound else self.request.GET).get("entity_id", "")
        field = Field(name="entity_id", label=title, help=help, required=needed)
        return Entry(field, field.name, title, in_row=False, text=given.strip())

    @property
    def displayed(self) -> list[Entry]:
        if self.record is None:
            return self.entries
        return [self.record, *self.entries] if self.graph.binding else [*self.entries, self.record]

    @property
    def entity_id(self) -> str | None:
        return self.record.text or None if self.record else None

    def _find(self, path: str) -> Entry | None:
        return super()._find(path) or (self.record if path == "entity_id" else None)

    def refuse(self, refusal: Refused) -> None:
        if self.record and refusal.code == "already_running":
            self.record.error = refusal.detail
        else:
            super().refuse(refusal)

    def _route(self, context: dict[str, Any]) -> Route:
        route = simulator.route(self.offer.definition, context, user=self.request.user, entity_id=self.entity_id)
        told = {problem for step in route["steps"] for problem in step["problems"]}
        return {**route, "stops": [stop for stop in route["stops"] if stop["message"] not in told]}

    def route(self) -> Route | None:
        """For the values as they stand. None while they are not good enough, and a posted form then says why."""
        if not self.is_bound:
            with suppress(Refused):
                return self._route({}) if self.graph.fields is not None else None
        elif self.is_valid():
            try:
                return self._route(self.data)
            except Refused as refusal:
                self.refuse(refusal)
        return None

    def send(self) -> str | None:
        """The id of the request that this form started, now or at an earlier post. None if it was refused."""
        if not self.is_valid():
            return None
        try:
            answer = idempotency.once(self.request, self.company_id, self.token, self._fingerprint(), self._start)
        except Refused:
            self.token = secrets.token_urlsafe(16)
            self.problems.append(
                _("You have sent this form before, with other values. Sending it again makes a second request.")
            )
            return None
        return answer.content.decode() or None

    def _start(self) -> HttpResponse:
        definition = self.offer.definition
        try:
            run = engine.start(
                definition.name,
                company=definition.company,
                user=self.request.user,
                context=self.data,
                entity_id=self.entity_id,
                remote=True,
            )
        except Refused as refusal:
            self.refuse(refusal)
            # This status frees the token for the mended form.
            return HttpResponse(status=400)
        return HttpResponse(str(run.id))

    def _fingerprint(self) -> str:
        """Each post uploads its files anew, so they count by content."""
        values = jsontext.dumps([self.entity_id, self.data])
        for file in (entry.file for entry in self.walk() if entry.file):
            values = values.replace(str(file.pk), file.sha256)
        return sha256(values.encode()).hexdigest()
