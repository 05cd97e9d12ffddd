"""The list of requests, the page of one, and the steps of an action: ask, preview, do."""

from collections.abc import Collection
from typing import Any

from django.contrib import admin, messages
from django.core.exceptions import BadRequest, PermissionDenied
from django.db.models import QuerySet
from django.http import Http404, HttpRequest, HttpResponse, HttpResponseRedirect
from django.utils import timezone
from django.utils.translation import gettext as _

from workflows.backoffice.instances import describing, detail, running
from workflows.backoffice.instances.actions import ACTIONS
from workflows.backoffice.instances.finding import VIEWS, WINDOW, Filters, Found
from workflows.backoffice.screens import Screens, managed, overseen
from workflows.runtime import display, ids, visibility
from workflows.runtime.models import Instance

PAGE = 50
# For one action. Each is a field of its form, and Django's default limit is 1,000 of those.
MOST = 250


@admin.register(Instance)
class InstanceAdmin(Screens):
    routes = (("", "changelist"), ("act/", "act"), ("<uuid:object_id>/change/", "change"))

    def get_queryset(self, request: HttpRequest) -> QuerySet[Instance]:
        return visibility.instances(request.user).filter(definition__in=overseen(request))

    def _load(self, request: HttpRequest, keys: Collection[Any]) -> list[Instance]:
        return list(self.get_queryset(request).filter(pk__in=keys).select_related("company").order_by("-pk"))

    def changelist_view(self, request: HttpRequest, extra_context: Any = None) -> HttpResponse:
        filters = Filters(request.GET, overseen(request))
        found = filters.find(PAGE) if filters.is_valid() else Found([])
        instances = self._load(request, found.keys)
        rows = [(each, list(describing.waits(each)), each.definition_id in managed(request)) for each in instances]
        return self.page(
            request,
            "instances",
            _("Requests"),
            filters=filters,
            narrowed=not {"show", "before"}.issuperset(filters.changed_data),
            views=VIEWS,
            show=request.GET.get("show", ""),
            found=found,
            rows=rows,
            companies=len({each.company_id for each in instances}) > 1,
            actions=[(name, each.title) for name, each in ACTIONS.items() if any(row[2] for row in rows)],
            most=MOST,
            window=WINDOW,
            now=timezone.now(),
        )

    def change_view(self, request: HttpRequest, object_id: Any, *args: Any, **kwargs: Any) -> HttpResponse:
        if not (found := self._load(request, [object_id])):
            raise Http404
        context = detail.context(request, self.admin_site, found[0])
        return self.page(request, "instance", display.title(found[0]), now=timezone.now(), **context)

    def _selection(self, request: HttpRequest, given: Any) -> list[Instance]:
        keys: Collection[Any] = {ids.parse(key) for text in given.getlist("id") for key in text.split()} - {None}
        if given.get("all"):
            filters = Filters({**request.GET.dict(), "before": ""}, overseen(request))
            filters.workflows = managed(request)
            keys = filters.find(MOST).keys if filters.is_valid() else ()
        if len(keys) > MOST:
            raise BadRequest(f"An action takes at most {MOST} requests.")
        return [each for each in self._load(request, keys) if each.definition_id in managed(request)]

    def act_view(self, request: HttpRequest) -> HttpResponse:
        if not managed(request):
            raise PermissionDenied
        given = request.POST if request.method == "POST" else request.GET
        instances, name = self._selection(request, given), given.get("action", "")
        if not instances or name not in ACTIONS:
            messages.warning(request, _("Tick one or more requests that you manage, and choose an action."))
            return HttpResponseRedirect(f"{self.url('changelist')}?{request.GET.urlencode() * bool(request.POST)}")
        step, tokens = request.POST.get("step"), set(request.POST.getlist("target"))
        form = ACTIONS[name](request.POST if step else None, instances)
        outcomes = []
        if step in ("preview", "do") and form.is_valid():
            outcomes = running.carry_out(form, tokens, request.user, preview=step == "preview")
            if not outcomes:
                form.add_error(None, _("Tick what this is for."))
        done = [outcome for outcome in outcomes if not outcome.error]
        back = self.url("change", instances[0].pk) if len(instances) == 1 else self.url("changelist")
        if step == "do" and len(instances) == 1 and done and done == outcomes:
            told = " ".join(f"{line.text}." for outcome in done for line in outcome.lines if not line.routine)
            messages.success(request, told or _("There was nothing to change."))
            return HttpResponseRedirect(back)
        acted_on = {target.instance.pk for target in form.targets}
        return self.page(
            request,
            "outcomes" if outcomes else "act",
            form.title,
            form=form,
            name=name,
            instances=instances,
            targets=[(target, target.token in tokens if step else target.suggested) for target in form.targets],
            left_out=[each for each in instances if each.pk not in acted_on],
            outcomes=[(each, describing.values(each.instance) if form.shows_values else ()) for each in outcomes],
            done=done,
            refused=len(outcomes) - len(done),
            preview=step == "preview",
            capped=given.get("all") and len(instances) == MOST,
            back=back,
        )
