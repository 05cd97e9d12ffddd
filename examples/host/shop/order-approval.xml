<Workflow Name="OrderApproval" Label="Order approval" EntityType="PurchaseOrder">
  <Fields>
    <Field Name="supplier" Type="Text" Label="Supplier" Required="true"/>
    <Field Name="total" Type="Decimal" Label="Total" Required="true" Min="0"/>
  </Fields>
  <Nodes>
    <Node Key="start" Type="Start" StartableBy="Everyone">
      <Binding Model="shop.PurchaseOrder" StatusField="status" CancelStatus="Draft" Fields="supplier, total"/>
    </Node>
    <Node Key="review" Type="Approval" Label="Review">
      <ApprovalConfig>
        <Approver Type="Manager" Order="1"/>
        <Approver Type="Role" Value="Finance" Order="2" When="@total > 1000"/>
      </ApprovalConfig>
      <Sla Duration="P2D" EscalateTo="Role:Directors"/>
    </Node>
    <Node Key="number" Type="Action" ActionType="NumberOrder" Label="Give it a number">
      <Payload><Prefix>PO</Prefix></Payload>
    </Node>
    <Node Key="approved" Type="End" Label="Approved"/>
    <Node Key="rejected" Type="End" Label="Rejected"/>
  </Nodes>
  <Transitions>
    <Transition From="start" To="review" FlowStatus="Submitted"/>
    <Transition From="review" To="number" Label="Approve" FlowStatus="Approved"/>
    <Transition From="review" To="rejected" Label="Reject" FlowStatus="Rejected" RequireComment="true"/>
    <Transition From="number" To="approved"/>
  </Transitions>
</Workflow>
