"""Background work spans companies, so these pages are for superusers alone."""

from typing import TYPE_CHECKING, Any

from django.contrib import admin, messages
from django.core.exceptions import BadRequest, PermissionDenied, ValidationError
from django.db import transaction
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.template.response import TemplateResponse
from django.urls import URLPattern, path
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy, ngettext

from workflows.jobs import queue
from workflows.jobs.models import Job, Lane
from workflows.jobs.overview import lane_names, overview
from workflows.jobs.registry import services
from workflows.jobs.runner import request_service

if TYPE_CHECKING:
    ModelAdmin = admin.ModelAdmin[Any]
else:
    ModelAdmin = admin.ModelAdmin


class SuperuserAdmin(ModelAdmin):
    def has_module_permission(self, request: HttpRequest) -> bool:
        return bool(getattr(request.user, "is_superuser", False))

    def has_view_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return self.has_module_permission(request)

    def has_add_permission(self, request: HttpRequest) -> bool:
        return False

    def has_change_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False

    def has_delete_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False


@admin.register(Lane)
class ServicesAdmin(SuperuserAdmin):
    def get_urls(self) -> list[URLPattern]:
        return [path("", self.admin_site.admin_view(self.changelist_view), name="signoff_jobs_lane_changelist")]

    def changelist_view(self, request: HttpRequest, extra_context: Any = None) -> HttpResponse:
        if not self.has_view_permission(request):
            raise PermissionDenied
        if request.method == "POST":
            self._act(request, request.POST.get("name", ""), request.POST.get("action", ""))
            return HttpResponseRedirect(request.path)
        rows, unhandled = overview()
        context = {
            **self.admin_site.each_context(request),
            "title": _("Services"),
            "opts": self.opts,
            "services": [row for row in rows if row.service],
            "lanes": [row for row in rows if not row.service],
            "unhandled": sorted(unhandled.items()),
        }
        return TemplateResponse(request, "signoff/jobs/services.html", context)

    def _act(self, request: HttpRequest, name: str, action: str) -> None:
        if action == "run" and name in services:
            request_service(name)
            done = _("%(name)s will run in a moment.")
        elif action in ("pause", "resume") and name in lane_names():
            Lane.objects.update_or_create(name=name, defaults={"paused": action == "pause"})
            transaction.on_commit(queue.wake)
            done = _("%(name)s is paused.") if action == "pause" else _("%(name)s is resumed.")
        else:
            messages.error(request, _("There is no such service or action."))
            return
        message = done % {"name": services[name].title if name in services else name}
        self.log_change(request, Lane(name), message)
        messages.success(request, message)


class StateFilter(admin.SimpleListFilter):
    title = gettext_lazy("state")
    parameter_name = "state"

    def lookups(self, request: HttpRequest, model_admin: Any) -> list[tuple[str, str]]:
        return [("dead", _("Dead")), ("waiting", _("Will be tried again"))]

    def queryset(self, request: HttpRequest, queryset: QuerySet[Job]) -> QuerySet[Job]:
        return queryset.filter(died_at__isnull=self.value() != "dead") if self.value() else queryset


@admin.register(Job)
class FailedJobsAdmin(SuperuserAdmin):
    """Dead jobs, and those that have failed and will be tried again."""

    list_display = ["kind", "state", "error", "attempts", "run_at"]
    list_filter = [StateFilter, "kind"]
    # Not the payload, which may hold a company's data or a secret link.
    fields = ["id", "kind", "state", "error", "attempts", "company_id", "run_at", "died_at"]
    ordering = ["-run_at"]
    actions = ["retry"]
    show_full_result_count = False

    def get_queryset(self, request: HttpRequest) -> QuerySet[Job]:
        return Job.objects.exclude(error="")

    def response_action(self, request: HttpRequest, *args: Any, **kwargs: Any) -> Any:
        try:
            return super().response_action(request, *args, **kwargs)
        except ValidationError as error:  # What was ticked is no job's id.
            raise BadRequest from error

    def has_delete_permission(self, request: HttpRequest, obj: Job | None = None) -> bool:
        return self.has_module_permission(request) and (obj is None or obj.died_at is not None)

    @admin.display(description=gettext_lazy("state"))
    def state(self, job: Job) -> str:
        return _("Dead") if job.died_at else _("Will be tried again")

    @admin.action(description=gettext_lazy("Retry selected dead jobs"))
    def retry(self, request: HttpRequest, jobs: QuerySet[Job]) -> None:
        count = queue.retry(jobs)
        messages.info(request, ngettext("%d job will run again.", "%d jobs will run again.", count) % count)
