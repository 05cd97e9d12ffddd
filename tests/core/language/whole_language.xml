<?xml version="1.0" encoding="UTF-8"?>
<!-- Uses what the examples leave out. -->
<Workflow Name="Invoice" Slug="invoice" Label="Facture à payer" EntityType="Invoice" AllowConcurrent="TRUE"
          xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance" xsi:noNamespaceSchemaLocation="signoff.xsd">
  <Transitions>
    <Transition From="start" To="owners" FlowStatus="Open" LabelX="10" LabelY="-4.5" FromSide="right" ToSide="Left"/>
    <Transition From="owners" To="note"/>
    <Transition From="note" To="review"/>
    <Transition From="review" To="hold" Label="Pay" EntityStatus="OK" Edits="account">
      <Sql>UPDATE ledger SET due = due + @total WHERE id = @EntityId</Sql>
    </Transition>
    <Transition From="review" To="refused" Label="Refuse" RequireComment="true" Expression=""/>
    <Transition From="review" To="refused" Label="Expire" By="system"/>
    <Transition From="hold" To="paid" Order="1"/>
  </Transitions>
  <Nodes>
    <Node Key="start" Type="start" StartableBy="Role:Clerks; role: Buyers" X="0" Y="0" Width="120" Height="40">
      <Trigger Cron="0 9 * * 1"/>
      <Binding Table="books.invoice" PrimaryKey="no" StatusColumn="state" TenantColumn="org" Fields="total"/>
      <Trigger Event="InvoiceReceived" When="@total > 0"/>
    </Node>
    <Node Key="owners" Type="Action" ActionType="lookup" SaveAs="centres">
      <Payload><Table>Cost centres</Table><Match Column="code" Value="@lines.centre"/></Payload>
    </Node>
    <Node Key="note" Type="Action" ActionType="SetVariables">
      <Payload><Set Name="summary" Value="{{#each lines}}{{centre}} {{/each}}"/></Payload>
    </Node>
    <Node Key="review" Type="Approval" Description="Owners, then the line" Activity="books:review">
      <Sla Duration="P2D" Calendar="Office" RemindEvery="PT4H" EscalateTo="AssigneeManager" OnBreach="expire"/>
      <ApprovalConfig Type="parallel" OnApprove="PAY" OnReject="Refuse" SkipIfApproved="true" AllowSelfApproval="false">
        <Approver Type="FieldValue" Value="@centres.owner" Order="1" Fallback="Role:Finance">
        </Approver>
        <Approver Type="Manager" Value="2" UpTo="@total" Order="2" When="@lines.kind CONTAINS 'goods'"/>
      </ApprovalConfig>
    </Node>
    <Node Key="hold" Type="Delay" Duration="P1D" Calendar="Office"/>
    <Node Key="paid" Type="End"/>
    <Node Key="refused" Type="End"/>
  </Nodes>
  <Fields>
    <Field Name="total" Type="Decimal" Min="0" Max="1000000" Check="@total == SUM(@lines.amount)" Message="Add up."/>
    <Field Name="account" AtStart="false" Help="Filled in by the approver"/><Field Name="summary" AtStart="false"/>
    <Field Name="lines" Type="List" Min="1">
      <Field Name="centre"/>
      <Field Name="kind" Type="Choice" Options="Goods, Services"/>
      <Field Name="amount" Type="Decimal" Check="@amount &lt;= @total"/>
    </Field>
  </Fields>
  <Scenarios/>
</Workflow>
