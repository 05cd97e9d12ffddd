from typing import Any
from zoneinfo import ZoneInfo

from django.contrib import admin
from django.http import Http404, HttpRequest, HttpResponse
from django.utils import timezone
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from workflows.backoffice.choosers import workflow_choices
from workflows.backoffice.insight import charts, report
from workflows.backoffice.insight.measures import Measure
from workflows.backoffice.models import Insight
from workflows.backoffice.screens import Screens, link, overseen
from workflows.backoffice.templatetags.signoff_admin import duration
from workflows.core.graph import Graph
from workflows.definitions.graphs import live_graph
from workflows.definitions.models import Definition
from workflows.runtime import timeline

PERIODS = {"days": _("30 days"), "weeks": _("13 weeks"), "months": _("12 months")}


def _period(request: HttpRequest) -> str:
    return period if (period := request.GET.get("period", "")) in PERIODS else "weeks"


@admin.register(Insight)
class InsightAdmin(Screens):
    routes = (("", "changelist"), ("<int:object_id>/", "change"))

    def changelist_view(self, request: HttpRequest, extra_context: Any = None) -> HttpResponse:
        period = _period(request)
        found = report.overview(overseen(request), report.spans(period, timezone.localdate())[0])
        rows = [(key, name, found[key].summary) for key, name in workflow_choices(overseen(request))]
        return self.page(request, "insights", _("Insight"), rows=rows, periods=PERIODS, period=period)

    def change_view(self, request: HttpRequest, object_id: Any, *args: Any, **kwargs: Any) -> HttpResponse:
        if object_id not in overseen(request):
            raise Http404
        definition, period = Definition.objects.select_related("company", "live").get(pk=object_id), _period(request)
        today = timezone.localdate(timezone=ZoneInfo(definition.company.time_zone))
        whole, parts = report.of_workflow(definition.pk, period, today)
        rows, graph = [part.summary for part in parts], live_graph(definition)
        labels, steps = [row["label"] for row in rows], _steps(whole, graph)
        longest = max(row["p90"] or 0 for row in rows)
        units = ((86400, _("days")), (3600, _("hours")), (60, _("minutes")))
        size, unit = next((each for each in units if longest >= 2 * each[0]), (1, _("seconds")))
        cycles = [[row[name] and row[name] / size for row in rows] for name in ("median", "p90")]
        return self.page(
            request,
            "insight",
            str(definition),
            definition=definition,
            periods=PERIODS,
            period=period,
            whole=whole.summary,
            rows=rows,
            volume=charts.bars(labels, [[row[name] for row in rows] for name in ("started", "completed")]),
            cycle=charts.bars(labels, cycles),
            unit=unit,
            steps=steps,
            graph=_heat_map(definition, steps) if graph and link("signoff:designer_catalogue") else None,
            people=report.workload(whole),
        )


def _steps(figures: report.Figures, graph: Graph | None) -> list[dict[str, Any]]:
    """Longest wait first. A step at which every request is still overdue has a missed SLA, and no wait yet."""
    waits = figures.totals[Measure.WAITED]
    means = {key: waits[key].mean or 0 for key in {*waits, *figures.totals[Measure.SLA_MISSED]}}
    return [
        {
            "key": key,
            "name": timeline.step_title(graph, key) if graph else key,
            "wait": waits[key],
            "share": 100 * means[key] / (max(means.values()) or 1),
            "sla": figures.sla(key),
        }
        for key in sorted(means, key=lambda key: (-means[key], key))
    ]


def _heat_map(definition: Definition, steps: list[dict[str, Any]]) -> dict[str, Any]:
    assert definition.live
    nodes = [
        {"key": step["key"], "heat": step["share"] / 100, "caption": gettext("Waits %s") % duration(step["wait"].mean)}
        for step in steps
        if step["wait"].count
    ]
    return {"xml": definition.live.xml, "nodes": nodes}
