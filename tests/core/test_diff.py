import re

import pytest

from tests.support import xml
from workflows.core import diff, language
from workflows.core.diff.words import Words
from workflows.core.errors import Refused
from workflows.core.expressions import parse
from workflows.core.meaning import same

PURCHASE = xml.example("purchase.xml")


def changes(*edits, source=PURCHASE):
    changed = source
    for old, new in zip(edits[::2], edits[1::2], strict=True):
        assert old in changed
        changed = changed.replace(old, new)
    return diff.changes(language.load(source), language.load(changed))


def test_layout_and_spelling_do_not_count():
    assert not changes(
        *("<Nodes>", "<!-- moved -->\n\n<Nodes>", 'Key="size"', 'X="40" Y="90" Key="size"', 'Type="Any"', 'Type="any"'),
        *("@amount > 1000", "(amount>1000.00)", "manager, finance", "finance,manager", "P2D", "p2d"),
    )


@pytest.mark.parametrize(
    ("old", "new", "subject", "said"),
    [
        ('Expression="@amount > 1000"', 'Expression="@amount >= 500"', "guard",
         "Way from “Over 1,000?” to “Manager”: "
         "Taken only when: Amount is at least 500 (before: Amount is over 1,000)."),
        ('Min="0"', 'Min="0" Max="9"', "field", "Field “Amount”: Maximum: “9” (new)."),
        ("</Fields>", '<Field Name="due" Type="Date" Required="true"/></Fields>', "field",
         "Field “due”: Added. Type: Date; required: yes."),
        ('<Approver Type="Manager"/>', '<Approver Type="Manager"/><Approver Type="User" Value="ann"/>', "approver",
         "Step “Manager”: Now asks ann."),
        (' When="@amount >= 25000"', "", "approver",
         "Step “Finance”: For the role Directors: "
         "Asked only when: no longer applies (before: Amount is at least 25,000)."),
        ('Type="Any"', 'Type="Any" AllowSelfApproval="true"', "gate",
         "Step “Manager”: Requesters may approve their own request: yes (new)."),
        ('Duration="P2D" RemindAfter="P1D"', 'Duration="PT90M"', "sla",
         "Step “Manager”: Deadline: 1 hour 30 minutes, escalated to the role Directors "
         "(before: 2 days, a reminder after 1 day, escalated to the role Directors)."),
        ('MinApprovers="2"', 'MinApprovers="1"', "policy",
         "Policy “Two people approve anything over 1,000”: Different approvers: 1 (before: 2)."),
        ('From="manager" To="finance"', 'From="manager" To="tell"', "transition",
         "Way “Approve” from “Manager”: Leads to: “Tell the requester” (before: “Finance”)."),
        ('To="approved"/>', 'To="approved"><Sql>DELETE FROM t</Sql></Transition>', "sql",
         "Way from “Tell the requester” to “Approved”: SQL: added."),
    ],
)  # fmt: skip
def test_each_change_is_one_sentence(old, new, subject, said):
    assert [(each.subject, f"{each.place}: {each.text}") for each in changes(old, new)] == [(subject, said)]


def test_no_attribute_with_a_meaning_changes_unseen():
    source = (xml.EXAMPLES.parent / "tests/core/language/whole_language.xml").read_text()
    source = re.sub("<Scenarios>.*</Scenarios>", "", source, flags=re.DOTALL)
    old, seen = language.load(source), 0
    for found in re.finditer(r' \w+="[^"]*"', source):
        try:
            new = language.load(source[: found.start()] + source[found.end() :])
        except Refused:
            continue
        assert bool(diff.changes(old, new)) != same(old, new), found[0]
        seen += not same(old, new)
    assert seen > 40


def test_the_canvas_is_told_what_to_mark():
    first, second, third = (xml.approval(key, xml.user(key)) for key in "abc")
    found = diff.changes(
        *map(language.load, (xml.chain(first, second), xml.chain(xml.approval("a", xml.user("z")), third)))
    )
    marked = diff.marks(found)
    assert marked["nodes"] == {"a": "changed", "c": "added", "b": "removed"}
    assert [tuple(edge.values()) for edge in marked["edges"] if edge["label"] == "Approve"] == [
        ("a", "c", "Approve", "changed"),
        ("c", "approved", "Approve", "added"),
        ("b", "approved", "Approve", "removed"),
    ]


def test_the_order_of_a_decision_counts():
    ways = [xml.edge("pick", "approved", Expression="@a > 1"), xml.edge("pick", "rejected", Expression="@a > 0")]
    old, new = (
        xml.workflow([xml.node("pick", "Decision")], [xml.edge("start", "pick"), *each]) for each in (ways, ways[::-1])
    )
    [change] = diff.changes(language.load(old), language.load(new))
    assert (change.before, change.after) == ("“approved”, “rejected”", "“rejected”, “approved”")


def test_conditions_are_put_in_words():
    condition = "@department NOT IN ('Sales', 'x') AND (NOT amount <= 5 OR title IS NOT NULL) AND SUM(@a.b) != 2 AND @c"
    assert Words(language.load(PURCHASE)).condition(parse(condition)) == (
        "Department is none of “Sales”, “x” and (not (Amount is at most 5) or What for is filled in) "
        "and the sum of a.b is not 2 and c is yes"
    )
