import pytest
from django.contrib.auth.models import User
from django.core.exceptions import ValidationError
from guardian.shortcuts import assign_perm

from tests.directory.support import keeper, role
from tests.support import xml
from tests.support.world import refused
from workflows.directory import access, authority, tenancy
from workflows.directory.models import Company, Membership


def test_one_company_needs_no_set_up_and_a_second_enrols_everyone_in_the_first(db):
    early = User.objects.create(username="early")
    first = tenancy.company_for(early)
    second = Company.objects.create(name="Globex Ltd.")
    late = User.objects.create(username="late")

    assert tenancy.company_for(early) == first
    assert tenancy.company_for(None, "globex-ltd") == tenancy.company_for(None, second.pk) == second
    with refused("forbidden"):
        tenancy.company_for(late)
    for wanted in (second, "globex-ltd", "9" * 30, 10**30, "\x00", True):
        with refused("not_found"):
            tenancy.company_for(early, wanted)
    Membership.objects.create(user=early, company=second)
    with refused("ambiguous"):
        tenancy.company_for(early)
    with pytest.raises(ValidationError, match="slug"):
        Company.objects.create(name="GLOBEX ltd")


def test_a_role_counts_where_it_is_held(office, rival):
    by = keeper(office)
    Membership.objects.create(user=by, company=rival.company)
    by.groups.add(role("Finance"))

    assert list(access.companies_with(by, "auth.change_user")) == [office.company]
    assert set(access.holders("Finance", rival.company.pk)) == {rival.gloria, by}
    assert [each.name for each in access.roles(by.pk, rival.company.pk)] == ["Finance"]
    role("Finance", "view_user")
    held = access.permissions_by_company(office.grant(by, "audit"))
    assert held[rival.company.pk] == {"auth.view_user", "signoff_definitions.audit_definition"}
    assert held[office.company.pk] > held[rival.company.pk] | {"auth.change_user"}
    by.is_active = False
    by.save()
    assert list(access.holders("Finance", office.company.pk)) == [office.finance]
    assert not access.companies_with(by, "auth.change_user")


def test_a_reference_means_one_active_person_of_the_company_or_nobody(office, rival):
    for reference in ("alice", office.alice.pk, str(office.alice.pk), office.alice):
        assert tenancy.find_user(reference, office.company) == office.alice
    office.hire(str(office.alice.pk))
    office.hire("gone", is_active=False)
    for reference in (office.alice.pk, f"0{office.finance.pk}", "gloria", rival.gloria, "gone", "9" * 30, "\x00"):
        assert tenancy.find_user(reference, office.company) is None


def test_a_right_on_one_workflow_puts_an_account_beyond_those_who_lack_it(office):
    by, definition = keeper(office), office.publish(xml.chain(xml.approval("gate", xml.role("Finance"))))
    assert authority.may_control(by, office.finance)
    assign_perm("manage_definition", role("Finance"), definition)
    assert not authority.may_control(by, office.finance)
    assert not authority.may_grant(by, role("Finance"), office.company.pk)
    assert authority.may_control(office.grant(by, "manage"), office.finance)
