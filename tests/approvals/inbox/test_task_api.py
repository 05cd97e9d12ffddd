from django.urls import reverse

from workflows import engine


def call(client, user, name, *args, body=None, **options):
    client.force_login(user)
    url = reverse(f"signoff:api:{name}", args=args)
    return client.post(url, body or {}, content_type="application/json", **options)


def test_the_list_pages_through_the_inbox(office, client):
    runs = [office.purchase(amount) for amount in (2000, 3000, 4000)]
    client.force_login(office.manager)
    first = client.get(reverse("signoff:api:tasks"), {"limit": 2}).json()
    second = client.get(first["next"]).json()

    assert [task["id"] for task in first["results"] + second["results"]] == [run.tasks[0].id for run in runs]
    assert second["next"] is None
    task = second["results"][0]
    assert (task["instance"], task["node"], task["context"]["amount"]) == (runs[2].id, "manager", 4000)
    assert len(client.get(reverse("signoff:api:tasks"), {"q": "3000"}).json()["results"]) == 1
    assert list(client.get(reverse("signoff:api:tasks"), {"sort": "x"}).json()["errors"]) == ["sort"]


def test_an_empty_misspelt_or_unclear_filter_is_refused(office, client):
    office.purchase()
    client.force_login(office.manager)
    for query in ("overdue=", "overdue=no", "overdeu=true", "workflow=", "q=+"):
        assert list(client.get(f"{reverse('signoff:api:tasks')}?{query}").json()["errors"]) == [query.split("=")[0]]
    for word, count in (("true", 0), ("False", 1)):
        assert len(client.get(reverse("signoff:api:tasks"), {"overdue": word}).json()["results"]) == count


def test_claim_release_and_reassign(office, client):
    task = office.purchase(20).tasks[0].id

    assert call(client, office.finance, "task_claim", task).json()["tasks"][0]["user"] == "finance"
    assert call(client, office.finance, "task_release", task).json()["tasks"][0]["user"] is None
    assert call(client, office.finance, "task_reassign", task, body={"to": "alice"}).json()["code"] == "self_approval"
    moved = call(client, office.finance, "task_reassign", task, body={"to": "manager", "reason": "Away"})
    assert moved.json()["tasks"][0]["user"] == "manager"
    assert call(client, office.finance, "task_claim", "nonsense").status_code == 404


def test_each_item_of_a_bulk_decision_has_its_own_result(office, client):
    one, two = (office.purchase().tasks[0].id for _ in range(2))
    pairs = (one, "Approve"), (one, "Approve"), (two, "Reject"), ("x", "Approve")
    body = {"items": [{"task": task, "decision": decision} for task, decision in pairs]}

    first, *rest = call(client, office.manager, "tasks_decide", body=body).json()["results"]

    assert first["instance"]["nodes"] == ["finance"]
    assert [item["problem"]["code"] for item in rest] == ["already_decided", "comment_required", "not_found"]


def test_a_call_for_one_company_reaches_no_other(office, rival, client):
    rival.company.memberships.create(user=office.manager)
    run, elsewhere = office.purchase(), {"headers": {"X-Company": "globex"}}
    body = {"items": [{"task": run.tasks[0].id, "decision": "Approve"}]}

    answer = call(client, office.manager, "tasks_decide", body=body, **elsewhere)
    assert answer.json()["results"][0]["problem"]["code"] == "not_found"
    assert client.get(reverse("signoff:api:tasks"), **elsewhere).json()["results"] == []
    engine.decide(run.id, "manager", decision="Approve", user=office.manager)
    assert client.get(reverse("signoff:api:tasks"), {"part": "done"}, **elsewhere).json()["results"] == []
