"""Registers the back office's screens with the admin."""

import workflows.backoffice.audit.admin
import workflows.backoffice.definitions.admin
import workflows.backoffice.handover.admin
import workflows.backoffice.insight.admin
import workflows.backoffice.instances.admin
import workflows.backoffice.instances.failed_starts
import workflows.backoffice.stages.admin  # noqa: F401
