"""The operator's OpenAI-compatible endpoint. `openai` is an extra and slow to import, so it is loaded on first use."""

import logging
import time
from typing import Annotated, Any

import msgspec
from django.conf import settings
from django.utils.translation import gettext as _

from workflows.core.errors import Refused
from workflows.core.limits import MIB

logger = logging.getLogger("signoff.assistant")

MOST_BYTES = 8 * MIB


class Function(msgspec.Struct):
    name: str
    arguments: str = ""


class Call(msgspec.Struct):
    id: str
    function: Function


class Reply(msgspec.Struct):
    content: str | None = None
    tool_calls: list[Call] | None = None


class _Choice(msgspec.Struct):
    message: dict[str, Any]
    finish_reason: str | None = None


class _Completion(msgspec.Struct):
    choices: Annotated[list[_Choice], msgspec.Meta(min_length=1)]


def _setting(name: str, default: Any = "") -> Any:
    return getattr(settings, f"SIGNOFF_ASSISTANT_{name}", default)


def is_set() -> bool:
    return bool(_setting("URL") and _setting("MODEL"))


def _failed(detail: str, cause: object) -> Refused:
    """An endpoint's own words may quote the key or tell of the operator's account, so they go to the log alone."""
    key, text = _setting("KEY"), str(cause)
    logger.warning("The assistant's endpoint failed: %.500r", text.replace(key, "…") if key else text)
    return Refused("unavailable", detail)


def _explain(status: int) -> str:
    if status in (401, 403):
        return _("The assistant's service refused its key. Ask an operator to check SIGNOFF_ASSISTANT_KEY.")
    if status == 429:
        return _("The assistant's service is busy or out of quota. Try again later.")
    return _("The assistant's service answered with error %d. An operator finds the cause in the log.") % status


class Chat:
    """The messages of one question, which has one time limit however many calls it takes."""

    def __init__(self, messages: list[Any]) -> None:
        self.messages = messages
        self._deadline = time.monotonic() + _setting("SECONDS", 120)

    def next(self, tools: list[Any]) -> Reply:
        body = self._post(tools)
        try:
            choice = msgspec.json.decode(body, type=_Completion).choices[0]
            reply = msgspec.convert(choice.message, Reply)
        except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
            raise _failed(_("The assistant's service sent an answer that cannot be read."), error) from None
        if choice.finish_reason == "length":
            raise _failed(_("The answer was cut off. The workflow may be too long for this model."), "length")
        # Some endpoints want keys of their own back, such as a signature of the model's reasoning.
        self.messages.append({key: value for key, value in choice.message.items() if value} | {"role": "assistant"})
        return reply

    def answer(self, call: Call, result: object) -> None:
        self.messages.append({"role": "tool", "tool_call_id": call.id, "content": msgspec.json.encode(result).decode()})

    def _time_left(self) -> float:
        if (left := float(self._deadline - time.monotonic())) <= 0:
            raise TimeoutError
        return left

    def _post(self, tools: list[Any]) -> bytearray:
        try:
            import httpx2
            import openai
        except ImportError as error:
            raise _failed(_("The assistant needs an extra: pip install 'signoff[assistant]'"), error) from None
        body = bytearray()
        try:
            with (
                openai.OpenAI(
                    base_url=_setting("URL"),
                    # Left out, these three would be taken from OPENAI_* variables that are meant for another service.
                    api_key=_setting("KEY") or "none",
                    organization="",
                    project="",
                    timeout=self._time_left(),
                    max_retries=0,
                    http_client=openai.DefaultHttpxClient(follow_redirects=False),
                ) as client,
                client.chat.completions.with_streaming_response.create(
                    model=_setting("MODEL"), messages=self.messages, tools=tools
                ) as response,
            ):
                # The client's own time-out starts anew with every byte, and gateways send spaces while they wait.
                for chunk in response.iter_bytes():
                    self._time_left()
                    body += chunk
                    if len(body) > MOST_BYTES:
                        raise _failed(_("The assistant's answer is too long."), "too long")
        except (TimeoutError, openai.APITimeoutError, httpx2.TimeoutException):
            raise _failed(_("The assistant took too long. Try again, or ask for a smaller change."), "time") from None
        except openai.APIStatusError as error:
            raise _failed(_explain(error.status_code), error) from None
        except (openai.OpenAIError, httpx2.HTTPError) as error:
            raise _failed(_("The assistant's service cannot be reached."), error.__cause__ or error) from None
        return body
