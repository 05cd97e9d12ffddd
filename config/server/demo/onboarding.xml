<!-- Unlike examples/onboarding.xml it has a form, and calls no other system. -->
<Workflow Name="Onboarding" Label="New colleague" EntityType="Employee" Category="People">
  <Fields>
    <Field Name="name" Type="Text" Label="Name" Required="true"/>
    <Field Name="department" Type="Choice" Label="Department" Options="Engineering, Sales, Operations" Required="true"/>
    <Field Name="first" Type="Date" Label="First day" Required="true"/>
  </Fields>
  <Nodes>
    <Node Key="start" Type="Start" StartableBy="Everyone">
      <Trigger Event="EmployeeOnboarding"/>
    </Node>
    <Node Key="wait" Type="Delay" Label="A week before the first day" Until="@first" Offset="-P7D"/>
    <Node Key="split" Type="Fork"/>
    <Node Key="access" Type="Approval" Label="Access to production">
      <ApprovalConfig Type="Any"><Approver Type="Role" Value="Security"/></ApprovalConfig>
      <Sla Duration="P2D" Calendar="Office"/>
    </Node>
    <Node Key="desk" Type="Standard" Label="Prepare a desk">
      <Assignment Type="Role" Value="Facilities"/>
      <Sla Duration="P3D" Calendar="Office"/>
    </Node>
    <Node Key="ready" Type="Join"/>
    <Node Key="welcome" Type="Action" ActionType="AppNotification" Label="Tell HR">
      <Payload>
        <To>Role:HR</To>
        <Message>{{name}} is ready to start.</Message>
      </Payload>
    </Node>
    <Node Key="done" Type="End" Label="Ready"/>
  </Nodes>
  <Transitions>
    <Transition From="start" To="wait" FlowStatus="Scheduled"/>
    <Transition From="wait" To="split" FlowStatus="Preparing"/>
    <Transition From="split" To="access" Expression="@department == 'Engineering'"/>
    <Transition From="split" To="desk"/>
    <Transition From="access" To="ready" Label="Approve"/>
    <Transition From="access" To="ready" Label="Reject" RequireComment="true"/>
    <Transition From="desk" To="ready" Label="Done"/>
    <Transition From="ready" To="welcome" FlowStatus="Ready"/>
    <Transition From="welcome" To="done"/>
  </Transitions>
</Workflow>
