"""The view that every API route extends. It reads nothing from a host's REST_FRAMEWORK setting.

    class NoteInput(Input):                                   # workflows.api.inputs; plain DRF fields, made strict
        text = serializers.CharField()

    class Notes(ApiView):
        @extend_schema(parameters=PAGE_PARAMETERS, responses=page_of(NoteSerializer))     # workflows.api.paging
        def get(self, request):
            return self.page(self.within(Note.objects.all()), lambda note: {"text": note.text}, order=("-pk",))

        @extend_schema(request=NoteInput, responses=InstanceSerializer)
        def post(self, request, id):
            run = engine.comment(self.held(id), self.read(NoteInput)["text"], user=self.user)
            return Response(instance_json(run))               # workflows.api.serializers

Answer with plain data; a Decimal stays exact. To say no, raise `Refused`. Login, CSRF, size and rate limits,
`Idempotency-Key` and problem documents need no code. A token for one company must not reach another, so take every
object through `company`, `within`, `one` or `held`. For an upload, set `parser_classes` and override `body_limit`.
"""

from collections.abc import Callable, Iterable, Sequence
from functools import cached_property, partial
from typing import Any, TypeVar

from django.db import transaction
from django.db.models import QuerySet
from django.http import Http404, HttpRequest, HttpResponse
from django.http.response import HttpResponseBase
from django.utils.translation import gettext as _
from rest_framework.permissions import IsAuthenticated
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from workflows.api import idempotency, paging, problems
from workflows.api.inputs import Input
from workflows.api.login import BearerAuthentication, CookieAuthentication, RateLimit
from workflows.api.media import ExactJsonParser, ExactJsonRenderer, Negotiation, body_bytes
from workflows.api.openapi import RouteSchema
from workflows.core.errors import Refused
from workflows.directory import tenancy
from workflows.directory.models import Company
from workflows.prepared import NUMBER, Query
from workflows.runtime import callers, ids
from workflows.runtime.models import Instance

Rows = TypeVar("Rows", bound=QuerySet[Any, Any])
Id = TypeVar("Id")


@Query
def _instance_in(at: Any) -> Any:
    return Instance.objects.filter(pk=at(0, Instance._meta.pk), company=at(1, NUMBER)).values_list("company")


class ApiView(APIView):
    authentication_classes = (BearerAuthentication, CookieAuthentication)
    permission_classes = (IsAuthenticated,)
    throttle_classes = (RateLimit,)
    parser_classes = (ExactJsonParser,)
    renderer_classes = (ExactJsonRenderer,)
    content_negotiation_class = Negotiation
    versioning_class = None
    metadata_class = None
    schema = RouteSchema()

    @classmethod
    def as_view(cls, **initkwargs: Any) -> Any:
        # Some refusals leave a record (a failed start, a stale round), which ATOMIC_REQUESTS must not decide about.
        return transaction.non_atomic_requests(super().as_view(**initkwargs))

    @property
    def user(self) -> Any:
        return self.request.user

    @cached_property
    def scope(self) -> Company | None:
        """The company to which the token or X-Company confines this call. None leaves all of the user's."""
        wanted = self.request.META.get("HTTP_X_COMPANY", "").strip()
        fixed: Company | None = getattr(self.request.auth, "company", None)
        if fixed is None:
            return tenancy.company_for(self.user, wanted) if wanted else None
        if wanted and wanted.lower() not in (fixed.slug, str(fixed.pk)):
            raise Refused("forbidden", _("This token works only in the company '%s'.") % fixed.slug)
        return fixed

    @cached_property
    def company(self) -> Company:
        """The one company in which the call acts. Refuses a user of several who has named none."""
        try:
            return self.scope or tenancy.company_for(self.user)
        except Refused as refusal:
            if refusal.code != "ambiguous":
                raise
            raise Refused("ambiguous", _("You have several companies. Name one in the X-Company header.")) from None

    def within(self, rows: Rows, field: str = "company") -> Rows:
        """The rows that lie in the call's scope. `field` leads to their company."""
        return rows if self.scope is None else rows.filter(**{field: self.scope.pk})

    def one(self, rows: QuerySet[Any], field: str = "company") -> Any:
        """The first of the rows that lies in the call's scope, or a 404."""
        if (found := self.within(rows, field).first()) is None:
            raise Http404
        return found

    def holds(self, key: Any) -> bool:
        """Whether the id of an instance, or of a task, lies in the call's scope. The engine checks all the rest."""
        if self.scope is None:
            return True
        found = ids.parse(key)
        return bool(found and _instance_in.fetch([ids.split(found)[0], self.scope.pk]))

    def held(self, key: Id) -> Id:
        """The id of an instance or a task, or a 404 if it lies outside the call's scope."""
        if not self.holds(key):
            raise callers.not_found()
        return key

    def read(self, shape: type[Input]) -> dict[str, Any]:
        """The validated body."""
        return shape.read(self.request.data)

    def page(
        self,
        rows: QuerySet[Any, Any],
        show: Callable[[Any], Any] | None = None,
        *,
        order: Sequence[str] = ("-pk",),
        show_all: Callable[[list[Any]], Iterable[Any]] = list,
        usual: int = paging.USUAL,
    ) -> Response:
        """One page of a list. `order` names attributes that are never null, the last of them unique.

        `show` turns one row into JSON data; `show_all` turns the page's rows, for those that need one more query.
        """
        found, following = paging.cut(self.request, rows, order, usual)
        return Response({"results": list(map(show, found) if show else show_all(found)), "next": following})

    def body_limit(self) -> int:
        return body_bytes()

    def initial(self, request: Request, *args: Any, **kwargs: Any) -> None:
        length = request.META.get("CONTENT_LENGTH") or ""
        if not length and "HTTP_TRANSFER_ENCODING" in request.META:
            raise Refused("invalid", _("Send the body with a Content-Length header."))
        if length.isdecimal() and (len(length) > 18 or int(length) > self.body_limit()):
            raise Refused("too_large", _("The request body is over the limit of %d bytes.") % self.body_limit())
        super().initial(request, *args, **kwargs)
        if request.user.is_authenticated:
            self.scope  # noqa: B018 - a wrong X-Company is refused even where the route has no use for it.

    def get_format_suffix(self, **kwargs: Any) -> None:
        return None

    def initialize_request(self, request: HttpRequest, *args: Any, **kwargs: Any) -> Request:
        if "HTTP_IDEMPOTENCY_KEY" in request.META and (post := getattr(self, "post", None)):
            vars(self)["post"] = partial(self._post_once, post)
        return super().initialize_request(request, *args, **kwargs)

    def _post_once(self, post: Callable[..., Any], request: Request, *args: Any, **kwargs: Any) -> HttpResponse:
        def answer() -> Any:
            try:
                response = post(request, *args, **kwargs)
            except problems.EXPECTED as error:
                response = problems.response(error)
            response = self.finalize_response(request, response)
            return response.render() if isinstance(response, Response) else response

        try:
            company = self.company.pk
        except Refused:
            company = None
        key = request.META["HTTP_IDEMPOTENCY_KEY"].strip()
        return idempotency.once(request, company, key, idempotency.fingerprint_of(request), answer)

    def handle_exception(self, exc: Exception) -> Response:
        return problems.response(exc) if isinstance(exc, problems.EXPECTED) else problems.crash(self.request, exc)

    def finalize_response(self, request: Request, response: Any, *args: Any, **kwargs: Any) -> Any:
        final: HttpResponseBase = super().finalize_response(request, response, *args, **kwargs)
        final.headers.setdefault("Cache-Control", "no-store")
        return final
