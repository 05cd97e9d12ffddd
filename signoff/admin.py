"""Approvals on the admin pages of a host's own model, and Signoff's screens on a host's own admin site."""

from typing import TYPE_CHECKING, Any

from django.contrib import admin, messages
from django.contrib.admin.utils import quote, unquote
from django.core import checks
from django.core.exceptions import PermissionDenied
from django.db import transaction
from django.db.models import Model
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.template.loader import select_template
from django.urls import URLPattern, path, reverse
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy
from django.views.decorators.http import require_POST

from approvals.inbox import views
from approvals.inbox.sheet import Sheet
from signoff import records
from signoff.templatetags.signoff import badge
from workflows import engine
from workflows.core.commands import APPROVE
from workflows.core.graph import Graph
from workflows.definitions import access
from workflows.definitions.graphs import graph_of
from workflows.definitions.models import Definition
from workflows.runtime import arguments, callers, starting
from workflows.runtime.store.database import Database

# What was typed with a refused decision, kept in the session until the page is shown again.
_COMMENT = "signoff_comment"

if TYPE_CHECKING:
    _Base = admin.ModelAdmin[Any]
else:
    _Base = object


def add_screens(site: admin.AdminSite) -> None:
    """Puts Signoff's screens on a site other than the default one. Call it in urls.py, before `site.urls`."""
    admin.autodiscover()
    for model, screen in list(admin.site._registry.items()):
        if model._meta.app_label.startswith("signoff_") and not site.is_registered(model):
            site.register(model, type(screen))


class ApprovalMixin(_Base):
    """Put it before ModelAdmin, and set `signoff_workflow`. `list_display` may name "signoff_status"."""

    signoff_workflow = ""

    def signoff_context(self, request: HttpRequest, obj: Any) -> dict[str, Any]:
        """The start fields that the binding does not read from the record."""
        return {}

    def signoff_company(self, request: HttpRequest, obj: Any) -> Any:
        """The company, slug or id in which the object is approved. None means the user's."""
        return None

    def has_signoff_start_permission(self, request: HttpRequest, obj: Any) -> bool:
        """Whether the user may name this record. The workflow's StartableBy must allow them too."""
        return self.has_change_permission(request, obj)

    @admin.display(description=gettext_lazy("Approval"))
    def signoff_status(self, obj: Any) -> str | None:
        return badge(instance) if (instance := getattr(obj, "_signoff_request", None)) else None

    def check(self, **kwargs: Any) -> list[checks.CheckMessage]:
        found = super().check(**kwargs)
        if not self.signoff_workflow:
            hint = 'Add to the class: signoff_workflow = "TheWorkflowsName"'
            found.append(checks.Error("ApprovalMixin needs a workflow.", hint, type(self), "signoff.E010"))
        return found

    def get_urls(self) -> list[URLPattern]:
        # Some refusals leave a record, which ATOMIC_REQUESTS must not decide about.
        view = transaction.non_atomic_requests(self.admin_site.admin_view(require_POST(self._signoff_post)))
        return [path("<path:object_id>/signoff/", view, name=self._signoff_name("signoff")), *super().get_urls()]

    def get_changelist_instance(self, request: HttpRequest) -> Any:
        listing = super().get_changelist_instance(request)
        if "signoff_status" in listing.list_display:
            found = records.latest(listing.result_list, request.user, self.signoff_workflow)
            for obj in listing.result_list:
                obj._signoff_request = found.get(obj.pk)
        return listing

    def get_readonly_fields(self, request: HttpRequest, obj: Any = None) -> Any:
        """The bound status is the workflow's to write. Otherwise anyone could type "Approved"."""
        fixed = list(super().get_readonly_fields(request, obj))
        named = Definition.objects.filter(name=self.signoff_workflow, live__isnull=False)
        for version in named.values_list("live", "live__hash"):
            if (binding := graph_of(*version).binding) and records.binds(binding, self.model):
                field = records.field_named(self.model, binding.status)
                fixed += [field.name] if field and field.name not in fixed else []
        return fixed

    def changeform_view(self, request: HttpRequest, object_id: str | None = None, *args: Any, **kwargs: Any) -> Any:
        if request.method != "POST" or object_id is None:
            return super().changeform_view(request, object_id, *args, **kwargs)
        with transaction.atomic():
            # Saving writes every column, and would put the old status back over a decision made meanwhile.
            if obj := self.get_object(request, unquote(object_id)):
                list(self.model._base_manager.select_for_update().filter(pk=obj.pk).order_by().values_list("pk"))
            return super().changeform_view(request, object_id, *args, **kwargs)

    def render_change_form(self, request: HttpRequest, context: dict[str, Any], *args: Any, **kwargs: Any) -> Any:
        response: Any = super().render_change_form(request, context, *args, **kwargs)
        if (obj := context.get("original")) and not context["add"] and not context.get("is_popup"):
            # Extending the template that was chosen keeps a host's own.
            names = response.template_name
            response.context_data["signoff_page"] = select_template([names] if isinstance(names, str) else names)
            response.context_data["signoff"] = self._signoff_panel(request, obj)
            response.template_name = "signoff/host/change_form.html"
        return response

    def _signoff_name(self, view: str) -> str:
        return f"{self.opts.app_label}_{self.opts.model_name}_{view}"

    def _signoff_url(self, view: str, obj: Model) -> str:
        return reverse(f"admin:{self._signoff_name(view)}", args=[quote(obj.pk)], current_app=self.admin_site.name)

    def _signoff_live(self, request: HttpRequest, obj: Model) -> tuple[int, Graph]:
        """The id and live version of the workflow, where the user would start it."""
        place = starting.place_of(Database(), self.signoff_workflow, self.signoff_company(request, obj), request.user)
        graph = graph_of(place.version_id, place.version_hash)
        if graph.binding and not records.binds(graph.binding, self.model):
            raise engine.Refused("invalid", _("The workflow '%s' is bound to another table.") % graph.name)
        return place.definition_id, graph

    def _signoff_panel(self, request: HttpRequest, obj: Model) -> dict[str, Any]:
        panel: dict[str, Any] = {"url": self._signoff_url("signoff", obj), "workflow": self.signoff_workflow}
        if instance := records.latest([obj], request.user, self.signoff_workflow).get(obj.pk):
            panel |= {"sheet": Sheet(request, instance.pk), "comment": request.session.pop(_COMMENT, "")}
        if (instance is None or instance.ended_at) and self.has_signoff_start_permission(request, obj):
            try:
                definition, _graph = self._signoff_live(request, obj)
                panel["may_start"] = access.startable(request.user).filter(pk=definition).exists()
            except engine.Refused as refusal:
                panel["problem"] = refusal.detail
        return panel

    def _signoff_post(self, request: HttpRequest, object_id: str) -> HttpResponse:
        if "\0" in object_id or (obj := self.get_object(request, unquote(object_id))) is None:
            raise Http404
        if not self.has_view_or_change_permission(request, obj):
            raise PermissionDenied
        try:
            act = self._signoff_start if "start" in request.POST else self._signoff_move
            self.message_user(request, act(request, obj), messages.SUCCESS)
        except engine.Refused as refusal:
            request.session[_COMMENT] = request.POST.get("comment", "")[:10_000]
            self.message_user(request, refusal.detail, messages.ERROR)
        return redirect(self._signoff_url("change", obj))

    def _signoff_start(self, request: HttpRequest, obj: Model) -> str:
        if not self.has_signoff_start_permission(request, obj):
            raise PermissionDenied
        engine.start(
            self.signoff_workflow,
            user=request.user,
            entity_id=records.entity_id(obj, self._signoff_live(request, obj)[1].binding),
            context=self.signoff_context(request, obj),
            company=self.signoff_company(request, obj),
        )
        return _("It was sent for approval.")

    def _signoff_move(self, request: HttpRequest, obj: Model) -> str:
        posted = request.POST
        decision, label, task = posted.get("decision"), posted.get("transition"), posted.get("task", "")
        if decision and not task:
            raise engine.Refused("invalid", _("Name the task to decide."))
        sheet = Sheet(request, arguments.task(task, posted.get("instance"))[0])
        if not records.is_about(sheet.instance, obj, self.signoff_workflow):
            raise callers.not_found()
        act = {"task": task, "node": posted.get("node", ""), "comment": posted.get("comment", "")}
        if refusal := views.commit(sheet, decision, label, act):
            raise refusal
        if not decision:
            return _("You chose “{label}”").format(label=label)
        return _("Approved") if arguments.decision(decision) == APPROVE else _("Rejected")
