"""Every route, as each kind of user. A new route, method or action needs an entry in table.py."""

import re

import pytest
from django.contrib import admin
from django.urls import URLResolver, get_resolver, resolve, reverse

from approvals.inbox import tools
from tests.routes.table import table
from tests.routes.walking import Walker


def patterns(found, above=""):
    for each in found:
        route = above + str(each.pattern).removeprefix("^")
        yield from patterns(each.url_patterns, route) if isinstance(each, URLResolver) else [(route, each.callback)]


def test_the_table_has_every_route_method_and_action(acme, rf):
    wanted = set()
    for route, view in patterns(get_resolver().url_patterns):
        wanted.add((route, "any"))
        if api_view := getattr(view, "cls", None):
            wanted |= {(route, name) for name in ("get", "post", "put", "patch", "delete") if hasattr(api_view, name)}
    request = rf.get("/")
    request.user = acme.root
    for model, screen in admin.site._registry.items():
        listing = resolve(reverse(f"admin:{model._meta.app_label}_{model._meta.model_name}_changelist"))
        wanted |= {(listing.route, action) for action in screen.get_actions(request)}
    listed = {
        (call.match.route, each) for call in table(acme) for each in ("any", call.method, call.data.get("action"))
    }
    assert sorted(wanted - listed) == []
    assert set(tools.KINDS) <= {action for route, action in listed if not route.startswith("admin/")}


@pytest.mark.only_on("sqlite")
def test_each_kind_of_user_gets_in_only_where_the_table_says(acme):
    walker = Walker(acme.clients)
    for call in table(acme):
        walker.walk(call)
    assert not walker.faults, "\n".join(walker.faults)


def test_no_key_in_an_address_or_a_tick_box_brings_a_page_down(acme):
    client, failures = acme.clients["root"], []
    for call in {call.match.route: call for call in table(acme)}.values():
        for value in call.match.kwargs.values():
            for odd in ("%00", "9" * 30):
                path = re.sub(rf"(?<=/){re.escape(str(value))}(?=/|\?|$)", odd, call.path, count=1)
                if client.generic(call.method, path).status_code >= 500:
                    failures.append(path)
    for call in (call for call in table(acme) if call.data.get("action") and "_selected_action" in call.data):
        if client.post(call.path, call.data | {"_selected_action": "\0"}).status_code >= 500:
            failures.append(str(call))
    assert failures == []
