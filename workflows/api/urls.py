from django.urls import path

from workflows.api import commands, documentation, migrating, reading

_READS = {
    "audit": reading.Audit,
    "transitions": reading.Transitions,
    "status": reading.Status,
    "preview": reading.Preview,
}

urlpatterns = [
    path("instances/start", commands.Start.as_view(), name="instance_start"),
    *(
        path(f"instances/<str:id>/{name}", view.as_view(), name=f"instance_{name}")
        for name, view in (commands.COMMANDS | _READS).items()
    ),
    path("instances", reading.All.as_view(), name="instances"),
    path("instances/active", reading.Active.as_view(), name="instances_active"),
    path("instances/history", reading.Ended.as_view(), name="instances_history"),
    path("instances/failed-starts", reading.FailedStarts.as_view(), name="failed_starts"),
    path("instances/start-many", commands.StartMany.as_view(), name="instance_start_many"),
    path("instances/retry", commands.RetryStart.as_view(), name="retry_start"),
    path("instances/migrate", migrating.MigrateMany.as_view(), name="instance_migrate_many"),
    path("instances/<str:id>/migrate", migrating.Migrate.as_view(), name="instance_migrate"),
    path("instances/<str:id>", reading.Detail.as_view(), name="instance"),
    path("events", commands.Events.as_view(), name="events"),
    path("schema", documentation.Schema.as_view(), name="schema"),
    path("docs", documentation.docs, name="docs"),
]
