from django.urls import path

from designer.api import definitions, trials, versions

urlpatterns = [
    path("definitions", definitions.Definitions.as_view(), name="definitions"),
    path("definitions/validate", definitions.Validate.as_view(), name="definition_validate"),
    path("definitions/<key>", definitions.OneDefinition.as_view(), name="definition"),
    path("definitions/<key>/save", versions.Save.as_view(), name="definition_save"),
    path("definitions/<key>/publish", versions.Publish.as_view(), name="definition_publish"),
    path("definitions/<key>/discard", versions.Discard.as_view(), name="definition_discard"),
    path("definitions/<key>/diff", trials.Diff.as_view(), name="definition_diff"),
    path("definitions/<key>/simulate", trials.Simulate.as_view(), name="definition_simulate"),
    path("definitions/<key>/backtest", trials.Backtests.as_view(), name="definition_backtest"),
    path("definitions/<key>/backtests/<id>", trials.OneBacktest.as_view(), name="definition_backtest_progress"),
    path("definitions/<key>/versions", versions.Versions.as_view(), name="definition_versions"),
    path("definitions/<key>/versions/<hash>", versions.OneVersion.as_view(), name="definition_version"),
    path("definitions/<key>/versions/<hash>/restore", versions.Restore.as_view(), name="definition_restore"),
]
