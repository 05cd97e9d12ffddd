"""How the property pane words and groups the language. What is not listed here still appears, under its own name."""

from django.utils.functional import Promise
from django.utils.translation import gettext_lazy as _
from django.utils.translation import pgettext_lazy

Words = str | Promise

# By element: its categories in order, each with its attributes' captions.
CATEGORIES: dict[str, list[tuple[Words, dict[str, Words]]]] = {
    "Workflow": [
        (_("Identity"), {"Name": _("Name"), "Slug": _("Slug"), "Label": _("Label")}),
        (
            _("Classification"),
            {"EntityType": _("Entity Type"), "Category": _("Category"), "AllowConcurrent": _("Allow Concurrent")},
        ),
    ],
    "Field": [
        (
            _("Field"),
            {
                "Label": _("Label"),
                "Name": _("Name"),
                "Type": _("Type"),
                "Options": _("Options"),
                "Required": _("Required"),
                "Help": _("Help"),
                "Min": _("Minimum"),
                "Max": _("Maximum"),
                "AtStart": _("Asked At Start"),
                "Check": _("Check"),
                "Message": _("Message"),
            },
        )
    ],
    "Node": [
        (_("Identity"), {"Label": _("Label"), "Key": _("Key"), "Type": _("Type"), "Description": _("Description")}),
        (_("Starting"), {"StartableBy": _("Startable By")}),
        (_("Action"), {"ActionType": _("Action Type"), "SaveAs": _("Save Result As")}),
        (
            _("Delay"),
            {"Duration": _("Duration"), "Until": _("Until"), "Offset": _("Offset"), "Calendar": _("Calendar")},
        ),
        (_("Activity"), {"Activity": _("Activity")}),
    ],
    "Binding": [
        (
            _("Bound record"),
            {
                "Table": _("Table"),
                "PrimaryKey": _("Primary Key"),
                "StatusColumn": _("Status Column"),
                "TenantColumn": _("Tenant Column"),
                "Model": _("Model"),
                "StatusField": _("Status Field"),
                "TenantField": _("Tenant Field"),
                "CancelStatus": _("Status When Cancelled"),
                "Shared": _("Shared"),
                "Fields": _("Fields"),
            },
        )
    ],
    "Trigger": [(_("Trigger"), {"Event": _("Event"), "When": _("When"), "Cron": _("Schedule")})],
    "Assignment": [(_("Assignment"), {"Type": _("Assign To"), "Value": _("Value")})],
    "ApprovalConfig": [
        (_("Approval"), {"Type": _("Mode"), "Required": _("Approvals Needed")}),
        (
            _("Approval rules"),
            {
                "DistinctFrom": _("Distinct From"),
                "AllowSelfApproval": _("Self-Approval"),
                "SkipIfApproved": _("Skip If Approved"),
                "SkipWhenEmpty": _("Skip When Empty"),
                "OnApprove": _("On Approve"),
                "OnReject": _("On Reject"),
            },
        ),
    ],
    "Approver": [
        (
            _("Approver"),
            {
                "Type": _("Ask"),
                "Value": _("Value"),
                "Count": _("How Many"),
                "UpTo": _("Up To Amount"),
                "Order": _("Order"),
                "When": _("Only When"),
                "Fallback": _("Fallback"),
            },
        )
    ],
    "Sla": [
        (
            _("SLA"),
            {
                "Duration": _("Time Allowed"),
                "Calendar": _("Calendar"),
                "RemindAfter": _("Remind After"),
                "RemindEvery": _("Remind Every"),
                "EscalateTo": _("Escalate To"),
                "OnBreach": _("On Breach"),
            },
        )
    ],
    "Compensate": [(_("Compensation"), {"ActionType": _("Undo With")})],
    "Transition": [
        (_("Identity"), {"Label": _("Label"), "Order": _("Order"), "From": _("From"), "To": _("To")}),
        (_("Guard"), {"Expression": _("Expression"), "RequireComment": _("Require Comment")}),
        (_("Taking it"), {"By": _("Taken By"), "Edits": _("May Edit")}),
        (_("Status"), {"FlowStatus": _("Flow Status"), "EntityStatus": _("Entity Status")}),
        (_("Line"), {"FromSide": _("Leaves From"), "ToSide": _("Enters At")}),
    ],
    "Policy": [
        (
            _("Policy"),
            {
                "Name": _("Name"),
                "When": _("When"),
                "Reaching": _("Reaching"),
                "Requires": _("Requires"),
                "MinApprovers": _("Min. Approvers"),
            },
        )
    ],
    "Scenario": [
        (
            _("Scenario"),
            {
                "Name": _("Name"),
                "Context": _("Context"),
                "Initiator": _("Requester"),
                "EntityId": _("Entity Id"),
                "At": _("Starts At"),
                "Path": _("Path"),
                "Open": _("Open Steps"),
                "Status": _("Status"),
                "FlowStatus": _("Flow Status"),
                "Refused": _("Refused"),
            },
        )
    ],
    "Person": [
        (
            _("Person"),
            {
                "Name": _("Name"),
                "Roles": _("Roles"),
                "Manager": _("Manager"),
                "Limit": _("Approval Limit"),
                "Active": _("Active"),
            },
        )
    ],
    "Result": [(_("Result"), {"Node": _("Node"), "Value": _("Value")})],
    "Act": [
        (
            _("Act"),
            {
                "Type": _("Type"),
                "Node": _("Node"),
                "By": _("By"),
                "Label": _("Label"),
                "To": _("To"),
                "Duration": _("Duration"),
                "Comment": _("Comment"),
                "Data": _("Data"),
                "Refused": _("Refused"),
            },
        )
    ],
}

# The canvas edits these.
HIDDEN = {"Node": ("X", "Y", "Width", "Height"), "Transition": ("LabelX", "LabelY")}

# For an element that repeats: the list's heading, and its two buttons.
LISTS: dict[str, dict[str, Words]] = {
    "Field": {"title": _("Fields"), "add": _("Add field"), "remove": _("Remove field")},
    "Approver": {"title": _("Approvers"), "add": _("Add approver"), "remove": _("Remove approver")},
    "Trigger": {"title": _("Triggers"), "add": _("Add trigger"), "remove": _("Remove trigger")},
    "Policy": {"title": _("Policies"), "add": _("Add policy"), "remove": _("Remove policy")},
    "Scenario": {"title": _("Scenarios"), "add": _("Add scenario"), "remove": _("Remove scenario")},
    "Person": {"title": _("People"), "add": _("Add person"), "remove": _("Remove person")},
    "Result": {"title": _("Results of actions"), "add": _("Add result"), "remove": _("Remove result")},
    "Act": {"title": _("Acts"), "add": _("Add act"), "remove": _("Remove act")},
}

# For an optional element: the flag that reveals its rows.
FLAGS: dict[str, Words] = {"Sla": _("SLA Enabled"), "Binding": _("Bind Record"), "Compensate": _("Undo On Cancel")}

CHOICES: dict[str, Words] = {
    "Start": _("Start"),
    "Standard": _("Task (Standard)"),
    "Approval": _("Approval"),
    "Decision": _("Decision"),
    "Action": _("Action"),
    "Delay": _("Delay"),
    "Fork": _("Fork"),
    "Join": _("Join"),
    "End": _("End"),
    "Any": _("Any: the first answer decides"),
    "Sequential": _("Sequential: all must approve"),
    "Parallel": _("Parallel: hear everyone out"),
    "Quorum": _("Quorum: enough must approve"),
    "Role": _("A role"),
    "User": _("A person"),
    "FieldValue": _("The person in a field"),
    "Manager": _("A manager"),
    "Initiator": _("The requester"),
    "Assignee": _("Whoever has the step"),
    "System": _("The SLA, when overdue"),
    "Text": _("Text"),
    "LongText": _("Long text"),
    "Integer": _("Whole number"),
    "Decimal": _("Amount or number"),
    "Boolean": _("Yes or no"),
    "Date": _("Date"),
    "DateTime": _("Date and time"),
    "Choice": _("Choice"),
    "Email": _("E-mail address"),
    "File": _("File"),
    "List": _("List of rows"),
    "Json": "JSON",
    "Top": _("Top"),
    "Right": pgettext_lazy("side", "Right"),
    "Bottom": _("Bottom"),
    "Left": pgettext_lazy("side", "Left"),
    "Active": _("Active"),
    "Completed": _("Completed"),
    "Cancelled": _("Cancelled"),
    "Approve": _("Approve"),
    "Reject": _("Reject"),
    "Transition": _("Take a transition"),
    "Wait": _("Wait"),
    "Reassign": _("Reassign"),
    "AddApprover": _("Add an approver"),
    "Update": _("Change values"),
    "Cancel": _("Cancel the request"),
}

# The elements and attributes of payloads. A host's action that uses one of these names gets its caption.
PARTS: dict[str, Words] = {
    "Payload": _("Payload"),
    "Table": _("Table"),
    "Match": _("Match"),
    "Column": _("Column"),
    "Set": _("Variable"),
    "Name": _("Name"),
    "Value": _("Value"),
    "To": _("To"),
    "CC": _("CC"),
    "Message": _("Message"),
    "Subject": _("Subject"),
    "MailBody": _("Mail Body"),
    "Url": _("URL"),
    "Method": _("Method"),
    "Header": _("Header"),
    "Body": _("Body"),
    "Connection": _("Connection"),
}

# Where a value is picked from, by element and attribute, or by action type, payload element and attribute.
PICKERS = {
    "Node.StartableBy": "starters",
    "Node.ActionType": "action",
    "Node.Calendar": "calendar",
    "Compensate.ActionType": "action",
    "Binding.Fields": "fields",
    "Assignment.Value": "rule",
    "Approver.Value": "rule",
    "ApprovalConfig.OnApprove": "transition",
    "ApprovalConfig.OnReject": "transition",
    "ApprovalConfig.DistinctFrom": "approvals",
    "Sla.Calendar": "calendar",
    "Sla.OnBreach": "transition",
    "Transition.From": "node",
    "Transition.To": "node",
    "Transition.Edits": "fields",
    "Transition.FlowStatus": "status",
    "Transition.EntityStatus": "status",
    "Policy.Reaching": "node",
    "Policy.Requires": "approvals",
    "Result.Node": "node",
    "Act.Node": "node",
    "Lookup.Table": "table",
    "Lookup.Match.Column": "column",
    "Webhook.Method": "method",
    "Webhook.Connection": "connection",
}
