import pytest

from workflows.backoffice.handover import naming


@pytest.mark.parametrize(
    "template",
    [
        '<Approver Type="User" Value="{}" When="@a > 1"/>',
        "<s:Assignment\n  Value = '{}' Type=' user '/>",
        '<Approver Type="Role" Value="bob" Fallback="Role:bob; user : {} ,User:bobby"/>',
        '<Sla Duration="P1D" EscalateTo="User:{}"/>',
        "<To>\n Initiator, User:{}\n</To>",
        "<CC><![CDATA[User:{}]]></CC>",
        '<!-- User:bob <Approver Type="User" Value="bob"/> --><To>User:{}</To>',
    ],
)
def test_only_the_name_changes(template):
    assert naming.renamed(template.format("bob"), ["bob"], "eve") == template.format("eve")


@pytest.mark.parametrize(
    "xml",
    [
        '<Approver Type="Role" Value="bob"/>',
        '<Approver Type="User" Value="Bob"/>',
        '<Node Key="bob" Description=\' EscalateTo="User:bob"\'/>',
        "<Message>Ask User:bob first</Message>",
        '<Person Name="bob"/>',
    ],
)
def test_what_only_looks_like_the_name_is_no_mention(xml):
    assert not naming.mentions(xml, ["bob"])


def test_names_are_read_and_written_as_xml_and_scenarios_keep_up():
    xml = '<Approver Type="User" Value="b&#111;b"/><Person Name="bob"/><Act By="bob"/>'
    assert naming.renamed(xml, ["bob"], 'a&"', scenarios=True).count('"a&amp;&quot;"') == 3
