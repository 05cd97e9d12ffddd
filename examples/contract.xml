<Workflow Name="ContractReview" Label="Contract review" Category="Legal">
  <Fields>
    <Field Name="party" Type="Text" Label="Other party" Required="true"/>
    <Field Name="value" Type="Decimal" Label="Value a year" Required="true" Min="0"/>
    <Field Name="summary" Type="LongText" Label="Summary"/>
    <Field Name="document" Type="File" Label="Draft contract"/>
  </Fields>
  <Nodes>
    <Node Key="start" Type="Start" StartableBy="Everyone"/>
    <Node Key="both" Type="Fork" Label="Side by side"/>
    <Node Key="legal" Type="Approval" Label="Legal">
      <ApprovalConfig Type="Any" DistinctFrom="security">
        <Approver Type="Role" Value="Legal"/>
      </ApprovalConfig>
    </Node>
    <Node Key="security" Type="Approval" Label="Security">
      <ApprovalConfig Type="Any">
        <Approver Type="Role" Value="Security"/>
      </ApprovalConfig>
    </Node>
    <Node Key="agreed" Type="Join" Label="Both agree"/>
    <Node Key="revise" Type="Standard" Label="Revise the contract">
      <Assignment Type="Initiator"/>
    </Node>
    <Node Key="approved" Type="End" Label="Approved"/>
    <Node Key="rejected" Type="End" Label="Rejected"/>
    <Node Key="withdrawn" Type="End" Label="Withdrawn"/>
  </Nodes>
  <Transitions>
    <Transition From="start" To="both" FlowStatus="In review"/>
    <Transition From="both" To="legal"/>
    <Transition From="both" To="security"/>
    <Transition From="legal" To="agreed" Label="Approve"/>
    <Transition From="legal" To="rejected" Label="Reject" FlowStatus="Rejected" RequireComment="true"/>
    <Transition From="legal" To="revise" Label="Send back" FlowStatus="Returned" RequireComment="true"/>
    <Transition From="security" To="agreed" Label="Approve"/>
    <Transition From="security" To="rejected" Label="Reject" FlowStatus="Rejected" RequireComment="true"/>
    <Transition From="security" To="revise" Label="Send back" FlowStatus="Returned" RequireComment="true"/>
    <Transition From="agreed" To="approved" FlowStatus="Approved"/>
    <Transition From="revise" To="both" Label="Resubmit" FlowStatus="In review" Edits="party, value, summary, document"/>
    <Transition From="revise" To="withdrawn" Label="Withdraw" FlowStatus="Withdrawn"/>
  </Transitions>
  <Policies>
    <Policy Name="Legal and Security both approve" Reaching="approved" Requires="legal, security" MinApprovers="2"/>
  </Policies>
</Workflow>
