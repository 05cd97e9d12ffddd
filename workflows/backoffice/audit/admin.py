"""Registers the audit screens. Importing them also registers their jobs and services."""

from django.contrib import admin

from workflows.audit.models import Checkpoint, Operation, Retention, TrailRow
from workflows.backoffice.audit.erasing_screens import ErasureAdmin, RetentionAdmin
from workflows.backoffice.audit.reading_screens import TrailAdmin, VerificationAdmin

admin.site.register(TrailRow, TrailAdmin)
admin.site.register(Checkpoint, VerificationAdmin)
admin.site.register(Retention, RetentionAdmin)
admin.site.register(Operation, ErasureAdmin)
