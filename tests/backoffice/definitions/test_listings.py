from hypothesis import given
from hypothesis import strategies as st

from workflows.backoffice.definitions import listings
from workflows.core.language import Finding

lines = st.lists(st.sampled_from("abcd"), max_size=25)


@given(lines, lines)
def test_a_difference_hides_no_change_and_numbers_every_line_truly(old, new):
    rows = listings.difference("\n".join(old), "\n".join(new)).rows
    shown = [(row.line, row.text) for row in rows if row.line]
    assert shown == sorted(set(shown))
    assert all(new[number - 1] == text for number, text in shown)
    undone, reached = [], 0
    for row in rows:
        if row.line:
            undone += new[reached : row.line - (row.kind == "added")]
            reached = row.line
        elif row.kind == "removed":
            undone.append(row.text)
    assert undone + new[reached:] == old


def test_a_huge_difference_is_cut_short_and_says_so():
    listing = listings.difference("a\nb\n" * 50_000, "b\nc\n" * 50_000)
    assert (len(listing.rows), listing.cut_short) == (listings.MOST_ROWS, True)


def test_findings_stand_at_their_lines_with_one_line_around():
    findings = [Finding(1, "warning", "w"), Finding(1, "error", "e"), Finding(99, "warning", "past the end")]
    rows = listings.with_findings("a\nb\nc\nd\ne\n", findings).rows
    assert [(row.kind, row.text, len(row.findings)) for row in rows] == [
        ("error", "a", 2),
        ("same", "b", 0),
        ("gap", "", 0),
        ("same", "d", 0),
        ("warning", "e", 1),
    ]
