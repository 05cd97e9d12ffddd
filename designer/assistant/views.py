"""The route that the Assistant panel calls. The conversation lives in the page, so nothing is stored."""

from threading import BoundedSemaphore

from django.utils.translation import gettext as _
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from designer.api.base import DefinitionView
from designer.assistant import conversation, endpoint
from designer.assistant.tools import Question
from workflows.api.inputs import Input, Text
from workflows.core.errors import Refused
from workflows.definitions import starter

MOST_MESSAGES = 21
MOST_CHARACTERS = 8000
MOST_XML = 200_000
# A question holds one of the process's few threads for as long as the model thinks, and approvals need the rest.
MOST_AT_ONCE = 2

_places = BoundedSemaphore(MOST_AT_ONCE)


class SaidInput(Input):
    role = serializers.ChoiceField(["user", "assistant"])
    text = serializers.CharField(max_length=MOST_CHARACTERS)


class QuestionInput(Input):
    messages = serializers.ListField(child=SaidInput(), min_length=1, max_length=MOST_MESSAGES)
    xml = Text(trim_whitespace=False)
    reply_only = serializers.BooleanField(default=False)


@extend_schema(exclude=True)
class Assistant(DefinitionView):
    def post(self, request: Request, key: str) -> Response:
        definition = self.definition(key)
        if not endpoint.is_set():
            raise Refused("not_found", _("The assistant is off. An operator can turn it on."))
        given = self.read(QuestionInput)
        canvas, last = given.get("xml") or starter.xml_to_edit(definition), given["messages"][-1]
        if last["role"] != "user":
            raise Refused("invalid", _("The last message must be the user's."))
        if len(canvas) > MOST_XML:
            raise Refused("too_large", _("The assistant takes workflows of up to %d characters.") % MOST_XML)
        reply_only = given["reply_only"] or conversation.asks_for_words(last["text"])
        if not _places.acquire(blocking=False):
            raise Refused("unavailable", _("The assistant is busy with other questions. Try again in a moment."))
        try:
            return Response(conversation.ask(Question(definition, self.user, canvas, reply_only), given["messages"]))
        finally:
            _places.release()
