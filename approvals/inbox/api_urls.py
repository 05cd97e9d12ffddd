from django.urls import path

from approvals.inbox import api

urlpatterns = [
    path("tasks", api.Tasks.as_view(), name="tasks"),
    path("tasks/decide", api.Decide.as_view(), name="tasks_decide"),
    path("tasks/<str:id>/claim", api.Claim.as_view(), name="task_claim"),
    path("tasks/<str:id>/release", api.Release.as_view(), name="task_release"),
    path("tasks/<str:id>/reassign", api.Reassign.as_view(), name="task_reassign"),
]
