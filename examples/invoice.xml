<!--
  A supplier invoice whose amounts come from its own row. It needs:
  - a table `invoice` with the columns id, company_id, status, code, total and lines (JSON);
  - a lookup table "Cost centres" with the columns code and owner, such as cost-centres.csv;
  - approval limits for the managers.
-->
<Workflow Name="SupplierInvoice" Label="Supplier invoice" EntityType="Invoice" Category="Finance">
  <Fields>
    <Field Name="code" Type="Text" Label="Invoice number" Required="true"/>
    <Field Name="total" Type="Decimal" Label="Total" Required="true" Min="0"
           Check="@total == SUM(@lines.amount)" Message="The lines must add up to the total."/>
    <Field Name="lines" Type="List" Label="Lines" Required="true" Min="1">
      <Field Name="what" Type="Text" Label="Description"/>
      <Field Name="centre" Type="Text" Label="Cost centre" Required="true"/>
      <Field Name="amount" Type="Decimal" Label="Amount" Required="true" Min="0"/>
    </Field>
  </Fields>
  <Nodes>
    <Node Key="start" Type="Start" StartableBy="Role:Payables">
      <Binding Table="invoice" StatusColumn="status" TenantColumn="company_id" Fields="code, total, lines"/>
    </Node>
    <Node Key="find" Type="Action" ActionType="Lookup" Label="Find the owners" SaveAs="centres">
      <Payload>
        <Table>Cost centres</Table>
        <Match Column="code" Value="@lines.centre"/>
      </Payload>
    </Node>
    <Node Key="owners" Type="Approval" Label="Cost centre owners">
      <ApprovalConfig Type="Sequential">
        <Approver Type="FieldValue" Value="@centres.owner" Fallback="Role:Finance"/>
      </ApprovalConfig>
    </Node>
    <Node Key="managers" Type="Approval" Label="Managers">
      <ApprovalConfig Type="Sequential">
        <Approver Type="Manager" UpTo="@total"/>
      </ApprovalConfig>
    </Node>
    <Node Key="correct" Type="Standard" Label="Correct the invoice">
      <Assignment Type="Initiator"/>
    </Node>
    <Node Key="approved" Type="End" Label="Approved"/>
    <Node Key="rejected" Type="End" Label="Rejected"/>
  </Nodes>
  <Transitions>
    <Transition From="start" To="find" FlowStatus="Submitted"/>
    <Transition From="find" To="owners"/>
    <Transition From="owners" To="managers" Label="Approve"/>
    <Transition From="owners" To="rejected" Label="Reject" FlowStatus="Rejected" RequireComment="true"/>
    <Transition From="owners" To="correct" Label="Send back" FlowStatus="Returned" RequireComment="true"/>
    <Transition From="managers" To="approved" Label="Approve" FlowStatus="Approved"/>
    <Transition From="managers" To="rejected" Label="Reject" FlowStatus="Rejected" RequireComment="true"/>
    <Transition From="correct" To="find" Label="Resubmit" FlowStatus="Submitted" Edits="total, lines"/>
    <Transition From="correct" To="rejected" Label="Withdraw" FlowStatus="Withdrawn"/>
  </Transitions>
  <Policies>
    <Policy Name="Owners and managers approve every invoice" Reaching="approved" Requires="owners, managers"/>
  </Policies>
</Workflow>
