"""The short forms. Each kill costs a process's start-up, so the two share the kinds of fault between them."""

import copy
import sqlite3
from contextlib import closing

import pytest

from tests.chaos.checker import check
from tests.chaos.run import chaos


@pytest.mark.only_on("postgresql")
def test_a_cluster_keeps_its_promises(tmp_path):
    kills = ["kill after a call's commit", "kill after sending a webhook"]
    only = [*kills, "restart PostgreSQL", "restart Redis", "empty Redis", "mail server hangs"]
    with chaos(tmp_path, "postgresql", instances=30, faults=6, seed=1, only=only) as (evidence, _site):
        assert check(evidence) == []
    assert (len(evidence["instances"]), len(set(evidence["faults"]))) == (30, 6)


@pytest.fixture(scope="module")
def serve_run(tmp_path_factory):
    only = ["kill before a call's commit", "kill after sending a mail", "bank hangs"]
    with chaos(tmp_path_factory.mktemp("chaos"), "sqlite", instances=18, faults=3, seed=1, only=only) as run:
        yield run


def test_serve_keeps_its_promises(serve_run):
    evidence, _site = serve_run
    assert check(evidence) == []
    assert (len(evidence["instances"]), len(set(evidence["faults"]))) == (18, 3)


class Spoilt:
    """A copy of a clean run's evidence, with one paid instance at hand. Each public method plants one fault."""

    def __init__(self, evidence):
        self.all = copy.deepcopy(evidence)
        self.key, self.paid = next(item for item in self.all["instances"].items() if item[1]["flow_status"] == "Paid")
        self.rows, self.events = self.all["ledger"][self.key], self.paid["events"]
        self.vote = next(event for event in self.events if event["type"] == "decided")
        self.sendings = [item for item in self.all["calls"] if item["call"] == self.vote["comment"]]

    def _arrival(self, name):
        return next(each for each in self.all[name] if each["instance"] == self.key and each["call"])

    def _drop(self, name):
        self.all[name] = [each for each in self.all[name] if each != self._arrival(name)]

    def lost_vote(self):
        self.sendings[0]["instance"] = self.key
        self.events.remove(self.vote)

    def lost_mail(self):
        self._drop("mails")

    def lost_webhook(self):
        self._drop("webhooks")

    def lost_under_a_shared_id(self):
        for arrival in self.all["webhooks"]:
            arrival["id"] = "one"

    def doubled_instance(self):
        self.all["instances"]["twin"] = self.paid

    def doubled_vote(self):
        self.events.append(self.vote)

    def doubled_sql(self):
        self.rows.append(self.rows[-1])

    def doubled_mail(self):
        self.all["mails"].append(self._arrival("mails") | {"id": "another"})

    def doubled_webhook(self):
        self.all["webhooks"].append(self._arrival("webhooks") | {"id": "another"})

    def phantom_vote_that_was_refused(self):
        for item in self.sendings:
            item.update(status=409, instance=None, failures=[])

    def phantom_vote_that_nobody_sent(self):
        self.events.append(self.vote | {"comment": "unknown"})

    def phantom_sql(self):
        self.all["ledger"]["rolled back"] = [["manager", ""]]

    def phantom_mail(self):
        self.all["mails"].append({"id": "another", "instance": self.key, "call": "doomed"})

    def phantom_webhook(self):
        self.all["webhooks"].append({"id": "another", "instance": self.key, "call": "doomed"})

    def torn_from_its_sql(self):
        self.rows.pop()

    def torn_from_its_tasks(self):
        self.paid["voters"].pop()

    def torn_from_its_journal(self):
        self.paid["flow_status"] = "Rejected"

    def torn_by_paying_on_too_few_votes(self):
        self.events.remove(second := [event for event in self.events if event["type"] == "decided"][1])
        self.paid["voters"].remove(second["actor"])
        self.all["calls"] = [item for item in self.all["calls"] if item["call"] != second["comment"]]

    def stuck_instance(self):
        self.paid["status"] = "Failed"

    def stuck_job(self):
        self.all["jobs"].append({"kind": "signoff.announce"})

    def stuck_run(self):
        self.all["stalls"].append("waited for calls to be answered without Redis")

    def answer_of_500(self):
        self.sendings[0]["failures"].append(500)

    def answer_that_is_not_replayed(self):
        keyed = next(item for item in self.all["calls"] if item["keyed"] and item["instance"])
        self.all["calls"].append(keyed | {"status": 409, "instance": None})

    def crash_of_a_process(self):
        self.all["crashes"].append("beat ended by itself")


def test_the_checker_finds_each_planted_fault(serve_run):
    missed = []
    for name in (name for name in vars(Spoilt) if not name.startswith("_")):
        getattr(spoilt := Spoilt(serve_run[0]), name)()
        if name.partition("_")[0] not in {finding.kind for finding in check(spoilt.all)}:
            missed.append(name)
    assert missed == []


def test_the_checker_finds_a_call_that_the_database_has_forgotten(serve_run):
    evidence, site = serve_run
    key = next(item["instance"] for item in evidence["calls"] if item["status"] == 201)
    with closing(sqlite3.connect(site.data / "signoff.sqlite3", timeout=60)) as database, database:
        database.execute("DELETE FROM signoff_audit_entry WHERE instance_id = ? AND number = 1", [key.replace("-", "")])
    assert {"lost", "torn", "audit"} <= {finding.kind for finding in check(evidence | site.books("read", 0))}
