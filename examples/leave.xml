<!-- Needs a calendar named Office. -->
<Workflow Name="Leave" Label="Leave request" Category="People">
  <Fields>
    <Field Name="kind" Type="Choice" Label="Kind" Options="Holiday, Unpaid, Parental" Required="true"/>
    <Field Name="first" Type="Date" Label="First day" Required="true"/>
    <Field Name="last" Type="Date" Label="Last day" Required="true"
           Check="@last >= @first" Message="The last day cannot come before the first."/>
    <Field Name="note" Type="LongText" Label="Note"/>
  </Fields>
  <Nodes>
    <Node Key="start" Type="Start" StartableBy="Everyone"/>
    <Node Key="manager" Type="Approval" Label="Manager">
      <ApprovalConfig Type="Any">
        <Approver Type="Manager" Fallback="Role:HR"/>
      </ApprovalConfig>
      <Sla Duration="P2D" Calendar="Office" RemindAfter="P1D" EscalateTo="AssigneeManager"/>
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
