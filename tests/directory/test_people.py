from decimal import Decimal

import pytest
from django.contrib.auth.models import User
from django.core.management import CommandError, call_command
from django.utils import timezone

from tests.directory.support import keeper, role, trail, workbook
from tests.support.world import refused
from workflows.audit.models import Change
from workflows.directory import access
from workflows.directory.models import Company, Membership
from workflows.directory.people.importing import import_people

PEOPLE = """username,email,name,company,roles,manager,approval_limit
ann,ann@example.com,Ann de Vries,Acme,"Buyers, Legal",bob,
bob,bob@example.com,Bob Stone,Acme,Buyers|Finance,,2500.50
cy,,,Globex,,,
"""


def place(username, company="Acme"):
    found = Membership.objects.get(user__username=username, company__name=company)
    return sorted(map(str, found.roles.all())), found.manager and found.manager.username, found.approval_limit


def test_a_file_makes_companies_roles_and_people_and_a_second_import_changes_nothing(db):
    report = import_people(PEOPLE.encode())

    assert (report.companies, report.roles) == (["Acme", "Globex"], ["Buyers", "Legal", "Finance"])
    assert place("ann") == (["Buyers", "Legal"], "bob", None)
    assert place("bob") == (["Buyers", "Finance"], None, Decimal("2500.50"))
    ann = User.objects.get(username="ann")
    assert (ann.get_full_name(), ann.has_usable_password()) == ("Ann de Vries", False)
    assert [company.slug for company in access.companies(User.objects.get(username="cy"))] == ["globex"]
    recorded = Change.objects.count()
    as_hr_saves_it = workbook(
        ["Staff list"],
        [],
        ["User name", "Company", "ROLES", "Manager", "Approval limit", "Desk"],
        ["Ann", "ACME", "legal; buyers", "BOB", None, 4],
        ["bob", "acme", "Finance|Buyers", None, 2500.5],
    )
    for content in (PEOPLE.encode(), as_hr_saves_it):
        assert not import_people(content).changes_something
    assert Change.objects.count() == recorded


def test_a_missing_column_is_left_alone_and_an_empty_cell_clears(office):
    import_people(b"username,roles\nfinance,\n")
    assert place("finance") == ([], "director", None)
    assert trail("membership_changed") == [("", {"roles": ["Finance"]}, {"roles": []})]


def test_each_wrong_row_is_named_and_nothing_is_imported(office):
    rows = "ok,,,\nann,,nobody,\nbad name!,,,\nbob,not-an-address,,\ncy,,,-1\nok,,alice,\n,x@example.com,,\n"
    with refused("invalid") as caught:
        import_people(f"username,email,manager,approval_limit\n{rows}director,,alice,\n".encode())
    lines = caught.value.detail.splitlines()
    causes = ["“nobody” is not", "valid username", "valid email", "greater than", "in row 2", "is empty", "cycle"]
    assert [line.split(":")[0] for line in lines] == [f"Row {number}" for number in range(3, 10)]
    assert all(cause in line for cause, line in zip(causes, lines, strict=True))
    assert "director → alice → manager → director" in lines[-1]
    assert not User.objects.filter(username="ok").exists()


def test_a_second_company_does_not_take_in_its_own_new_people(office):
    import_people(b"username,company\ngus,Globex\n")
    assert [*Company.objects.filter(memberships__user__username="gus").values_list("slug", flat=True)] == ["globex"]
    with refused("invalid", "Row 2: The company is empty"):
        import_people(b"username\nann\n")


def test_staff_import_only_within_their_own_company_and_rights(office, rival):
    by = keeper(office)
    role("Publishers", "publish_definition")
    office.hire("root", is_superuser=True)
    for row, cause in [
        ("ann,Globex,,", "not a company into which"),
        ("ann,Initech,,", "not a company into which"),
        ("gloria,Acme,,", "is taken"),
        ("ann,Acme,Publishers,", "permission that you lack"),
        ("admin,Acme,,mine@example.com", "may not change the account"),
        ("root,Acme,Finance,", "Only a superuser"),
        ("keeper,Acme,Keepers|Finance,", "give yourself"),
    ]:
        with refused("invalid", f"Row 2: .*{cause}"):
            import_people(f"username,company,roles,email\n{row}\n".encode(), by=by)
    import_people(b"username,roles,manager\nann,Finance|Buyers,alice\nkeeper,Keepers,\n", by=by)
    assert place("ann") == (["Buyers", "Finance"], "alice", None)


def test_the_command_previews_imports_and_exits_with_1_for_bad_input(db, tmp_path, capsys):
    file = tmp_path / "people.csv"
    file.write_text(PEOPLE)
    call_command("import_people", file, "--preview")
    assert "+ bob (Acme)" in capsys.readouterr().out
    assert not Company.objects.exists()
    call_command("import_people", file)
    assert "People: 3 added, 0 changed, 0 unchanged." in capsys.readouterr().out
    file.write_text("name\nAnn\n")
    for path, cause in ((file, "no username column"), (tmp_path / "gone.csv", "No such file")):
        with pytest.raises(CommandError, match=cause) as caught:
            call_command("import_people", path)
        assert caught.value.returncode == 1


def test_the_namesake_of_somebody_who_has_left_does_not_get_their_account(office, rival):
    Membership.objects.filter(user=office.hire("jsmith", email="john@acme.example")).delete()
    with refused("invalid", "belongs to somebody outside this company"):
        import_people(b"username,company,email,roles\njsmith,Globex,jane@globex.example,Finance\n")
    import_people(b"username,company,email\njsmith,Globex,john@acme.example\n")
    assert place("jsmith", "Globex") == ([], None, None)


@pytest.mark.parametrize(("had", "row"), [("john@acme.example", "Jane Smith,"), ("", "Jane Smith,jane@globex.example")])
def test_a_leavers_account_takes_a_match_and_not_just_no_mismatch(office, rival, had, row):
    Membership.objects.filter(user=office.hire("jsmith", email=had, last_login=timezone.now())).delete()
    with refused("invalid", "belongs to somebody outside this company"):
        import_people(f"username,company,name,email\njsmith,Globex,{row}\n".encode())


@pytest.mark.parametrize("companies", [1, 2])
def test_a_namesake_in_another_company_is_not_enrolled(office, companies):
    User.objects.filter(username="alice").update(email="alice@acme.example")
    if companies == 2:
        import_people(b"username,company\ngus,Globex\n")
    root = User.objects.create_superuser("root")
    header = "username,company,email,name\n"
    for rows in (
        "alice,Globex,,",
        "Alice,Globex,,Alice Example",
        "alice,Globex,alice@globex.example,",
        "alice,Globex,alice@globex.example,\nalice,Acme,,",
        "finance,Globex,,",
    ):
        for by in (None, root):
            with refused("invalid", "Row 2: The username .* belongs to somebody outside this company"):
                import_people(f"{header}{rows}\n".encode(), by=by)
    assert User.objects.get(username="alice").email == "alice@acme.example"

    same = f"{header}alice,Globex,Alice@Acme.example,\nfinance,Globex,,\nfinance,Acme,,\n".encode()
    import_people(same, by=root)
    assert place("alice", "Globex") == place("finance", "Globex") == ([], None, None)
    assert not import_people(same).changes_something
