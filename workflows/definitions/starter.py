"""What an editor shows for a definition that has no version yet."""

from xml.sax.saxutils import quoteattr

from workflows.definitions.models import Definition

_STARTER = """\
<Workflow Name={name}>
  <Fields>
    <Field Name="title" Type="Text" Label="Title" Required="true"/>
  </Fields>
  <Nodes>
    <Node Key="start" Type="Start" StartableBy="Everyone"/>
    <Node Key="manager" Type="Approval" Label="Manager">
      <ApprovalConfig Type="Any">
        <Approver Type="Manager"/>
      </ApprovalConfig>
    </Node>
    <Node Key="approved" Type="End" Label="Approved"/>
    <Node Key="rejected" Type="End" Label="Rejected"/>
  </Nodes>
  <Transitions>
    <Transition From="start" To="manager" FlowStatus="Submitted"/>
    <Transition From="manager" To="approved" Label="Approve" FlowStatus="Approved"/>
    <Transition From="manager" To="rejected" Label="Reject" FlowStatus="Rejected" RequireComment="true"/>
  </Transitions>
</Workflow>
"""


def xml_to_edit(definition: Definition) -> str:
    """The draft, else the live version, else one approval by the requester's manager."""
    return head.xml if (head := definition.head) else _STARTER.format(name=quoteattr(definition.name))
