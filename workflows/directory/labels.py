"""What the types of change on the audit trail are called."""

from django.utils.text import capfirst
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

# Whole phrases, because a participle agrees with its noun in many languages.
CHANGES = {
    "audit_restore_accepted": _("Restore from a backup declared"),
    "audit_verified": _("Audit trail verified"),
    "calendar_added": _("Calendar added"),
    "calendar_changed": _("Calendar changed"),
    "calendar_removed": _("Calendar removed"),
    "company_added": _("Company added"),
    "company_changed": _("Company changed"),
    "company_removed": _("Company removed"),
    "connection_added": _("Connection added"),
    "connection_changed": _("Connection changed"),
    "connection_removed": _("Connection removed"),
    "connection_secret_changed": _("Connection's secret changed"),
    "cover_added": _("Cover arranged"),
    "cover_removed": _("Cover ended"),
    "definition_activated": _("Workflow activated"),
    "definition_changed": _("Workflow changed"),
    "definition_created": _("Workflow created"),
    "definition_deactivated": _("Workflow deactivated"),
    "definition_deleted": _("Workflow deleted"),
    "definition_draft_discarded": _("Draft discarded"),
    "definition_published": _("Workflow published"),
    "definition_rights_changed": _("Workflow's permissions changed"),
    "demo_loaded": _("Demo loaded"),
    "lookup_table_added": _("Lookup table added"),
    "lookup_table_changed": _("Lookup table changed"),
    "lookup_table_columns_changed": _("Lookup table's columns changed"),
    "lookup_table_imported": _("Lookup table imported"),
    "lookup_table_removed": _("Lookup table removed"),
    "lookup_table_row_added": _("Lookup table row added"),
    "lookup_table_row_changed": _("Lookup table row changed"),
    "lookup_table_row_removed": _("Lookup table row removed"),
    "lookup_table_rows_changed": _("Lookup table rows changed"),
    "membership_added": _("Membership added"),
    "membership_changed": _("Membership changed"),
    "membership_removed": _("Membership removed"),
    "person_erased": _("Person erased"),
    "requests_erased": _("Personal data erased from requests"),
    "retention_applied": _("Retention applied"),
    "retention_changed": _("Retention changed"),
    "role_added": _("Role added"),
    "role_changed": _("Role changed"),
    "role_removed": _("Role removed"),
    "signer_secret_changed": _("Webhook signing secret changed"),
    "start_retried": _("Failed start retried"),
    "subscription_added": _("Subscription added"),
    "subscription_changed": _("Subscription changed"),
    "subscription_removed": _("Subscription removed"),
    "token_added": _("Token added"),
    "token_revoked": _("Token revoked"),
    "user_added": _("User added"),
    "user_changed": _("User changed"),
    "user_handed_over": _("Work handed over"),
    "user_invited": _("User invited"),
    "user_password_changed": _("Password changed"),
    "user_removed": _("User removed"),
    "user_sso_linked": _("Single sign-on linked"),
    "user_sso_unlinked": _("Single sign-on unlinked"),
    "users_enrolled": _("Users enrolled"),
}


def of_change(type: str) -> str:
    """A host's own types are spelled out."""
    return str(CHANGES.get(type) or capfirst(of_field(type)))


def of_field(name: str) -> str:
    """Most fields are named as their labels are, which the catalogue has."""
    return gettext(name.replace("_", " "))
