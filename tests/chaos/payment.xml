<!-- Each step adds a row to a ledger without keys, so a doubled step shows. A vote's comment names its call. -->
<Workflow Name="Payment" EntityType="Payment">
  <Fields>
    <Field Name="amount" Type="Integer" Required="true"/>
  </Fields>
  <Nodes>
    <Node Key="start" Type="Start" StartableBy="Everyone"/>
    <Node Key="manager" Type="Approval">
      <ApprovalConfig Type="Any"><Approver Type="Manager"/></ApprovalConfig>
    </Node>
    <Node Key="finance" Type="Approval">
      <ApprovalConfig Type="Quorum" Required="2"><Approver Type="Role" Value="Finance" Count="3"/></ApprovalConfig>
    </Node>
    <Node Key="receipt" Type="Action" ActionType="SendEmail">
      <Payload>
        <To>supplier@example.com</To>
        <Subject>{{InstanceId}} {{Comment}}</Subject>
        <MailBody>{{amount}} is on its way.</MailBody>
      </Payload>
    </Node>
    <Node Key="bank" Type="Action" ActionType="Webhook">
      <Payload>
        <Url>https://bank.example.com/payments</Url>
        <Body>{"instance": "{{InstanceId}}", "call": "{{Comment}}"}</Body>
      </Payload>
    </Node>
    <Node Key="clearing" Type="Delay" Duration="PT1S"/>
    <Node Key="paid" Type="End"/>
    <Node Key="rejected" Type="End"/>
  </Nodes>
  <Transitions>
    <Transition From="start" To="manager" FlowStatus="Open">
      <Sql>
        INSERT INTO ledger VALUES (@InstanceId, 'manager', '');
        INSERT INTO ledger SELECT @InstanceId, NULL, '' WHERE @amount = 0
      </Sql>
    </Transition>
    <Transition From="manager" To="finance" Label="Approve">
      <Sql>INSERT INTO ledger VALUES (@InstanceId, 'finance', @Comment)</Sql>
    </Transition>
    <Transition From="manager" To="rejected" Label="Reject" FlowStatus="Rejected">
      <Sql>INSERT INTO ledger VALUES (@InstanceId, 'rejected', @Comment)</Sql>
    </Transition>
    <Transition From="finance" To="receipt" Label="Approve">
      <Sql>INSERT INTO ledger VALUES (@InstanceId, 'receipt', @Comment)</Sql>
    </Transition>
    <Transition From="finance" To="rejected" Label="Reject" FlowStatus="Rejected"/>
    <!-- The NULL fails a doomed call after it has written to the ledger and queued its mail. -->
    <Transition From="receipt" To="bank">
      <Sql>INSERT INTO ledger VALUES (@InstanceId, CASE WHEN @Comment LIKE '%doomed' THEN NULL ELSE 'bank' END, @Comment)</Sql>
    </Transition>
    <Transition From="bank" To="clearing">
      <Sql>INSERT INTO ledger VALUES (@InstanceId, 'clearing', '')</Sql>
    </Transition>
    <Transition From="clearing" To="paid" FlowStatus="Paid">
      <Sql>INSERT INTO ledger VALUES (@InstanceId, 'paid', '')</Sql>
    </Transition>
  </Transitions>
</Workflow>
