import pytest

from workflows.core.expressions import parse_path
from workflows.core.graph import Recipient, RecipientType
from workflows.core.recipients import parse


def test_every_kind_of_token_in_any_letter_case():
    text = "role: Budget Owner; USER:ann@corp.test,\n initiator,Manager;assignee, AssigneeMANAGER, @a.b, o'neil@x.test;"
    assert parse(text) == (
        Recipient(RecipientType.ROLE, "Budget Owner"),
        Recipient(RecipientType.USER, "ann@corp.test"),
        Recipient(RecipientType.INITIATOR),
        Recipient(RecipientType.MANAGER),
        Recipient(RecipientType.ASSIGNEE),
        Recipient(RecipientType.ASSIGNEE_MANAGER),
        Recipient(RecipientType.VARIABLE, path=parse_path("a.b")),
        Recipient(RecipientType.ADDRESS, "o'neil@x.test"),
    )


def test_duplicates_and_blanks_are_dropped():
    assert parse("Manager, a@x.test,, MANAGER; A@X.test; Role:HR, role:HR") == parse("Manager, a@x.test, Role:HR")
    assert parse(" ") == ()


@pytest.mark.parametrize("token", ["Finance", "Role:", "Group:HR", "@", "@a b", "Ann <a@x.test>", "{{a}}@x.test", "a@"])
def test_a_bad_token_is_named(token):
    with pytest.raises(ValueError) as caught:
        parse(f"Initiator, {token}")
    assert repr(token) in str(caught.value)
