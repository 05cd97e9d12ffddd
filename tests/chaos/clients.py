"""Clients that race and repeat, and keep their own record of every answer."""

import json
import random
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from http.client import HTTPConnection, HTTPException

CLIENTS = 16
# A payment has one to five calls under way, so this many keep all the clients busy.
_PAYMENTS_AT_ONCE = 12


class Clients:
    """`record` has one item for each sending of a call, with its final answer and the failed tries before that."""

    def __init__(self, ports, tokens, seed):
        self.ports, self.tokens, self.seed = ports, tokens, seed
        self.record, self.payments = [], []
        self.stopped = threading.Event()
        self._clients, self._stories = ThreadPoolExecutor(CLIENTS), ThreadPoolExecutor(_PAYMENTS_AT_ONCE)

    def close(self):
        self.stopped.set()
        self._stories.shutdown(cancel_futures=True)
        self._clients.shutdown()

    def release(self, count):
        """Lets `count` more payments begin, and gives their futures."""
        first = len(self.payments)
        self.payments += [self._stories.submit(self._pay, number) for number in range(first, first + count)]
        return self.payments[first:]

    def _pay(self, number):
        chance, payment = random.Random(f"{self.seed} {number}"), f"p{number}"

        def call(name, user, path, **body):
            keyed = chance.random() < 0.5
            return {"payment": payment, "call": f"{payment}-{name}", "user": user, "keyed": keyed}, path, body

        def start(name, amount):
            body = {"workflow": "Payment", "entity_id": payment, "context": {"amount": amount}}
            return call(name, "alice", "instances/start", **body)

        def vote(user, node, decision="Approve", name=""):
            name = name or f"{user}-{decision}"
            body = {"node": node, "decision": decision, "comment": f"{payment}-{name}"}
            return call(name, user, f"instances/{instance}/approve", **body)

        def race(*calls):
            """Sends the calls at once, some of them twice."""
            calls = [each for each in calls for _copy in range(chance.choice((1, 1, 2)))]
            chance.shuffle(calls)
            sent = [self._clients.submit(self._send, *each, chance.randrange(len(self.ports))) for each in calls]
            return [each.result() for each in sent]

        if chance.random() < 0.05:
            race(start("start-doomed", 0))
        started = [answer["instance"] for answer in race(start("start", 100)) if answer["instance"]]
        instance = started[0] if started else self._find(payment)
        if not instance:
            return
        rival = chance.random()
        rivals = [vote("manager", "manager", "Reject")] if rival < 0.1 else []
        if rival > 0.95:
            rivals = [call("cancel", "alice", f"instances/{instance}/cancel", reason=f"{payment}-cancel")]
        race(vote("manager", "manager"), *rivals)
        finance = [vote(f"finance{number}", "finance") for number in (1, 2, 3)]
        if chance.random() < 0.15:
            race(finance.pop(0))
            race(vote("finance2", "finance", name="doomed"))
        race(*finance)

    def _find(self, payment):
        """A start without a key whose answer was lost is refused the second time, so the client looks it up."""
        _status, answer, _failures = self._insist("GET", f"instances?entity_id={payment}", "alice", None, {}, 0)
        return next((each["id"] for each in answer.get("results", ())), None)

    def _send(self, about, path, body, turn):
        headers = {"Idempotency-Key": about["call"]} if about["keyed"] else {}
        status, answer, failures = self._insist("POST", path, about["user"], json.dumps(body), headers, turn)
        outcome = {"status": status, "code": answer.get("code"), "instance": answer.get("id"), "failures": failures}
        # Enough of the answer to tell a replay from a second go.
        outcome["answer"] = answer.get("detail") or [task["status"] for task in answer.get("tasks", ())]
        self.record.append(item := about | outcome)
        return item

    def _insist(self, method, path, user, body, headers, turn):
        """Repeats, at one web process after the other, until an answer comes that is not a 5xx."""
        headers = headers | {"Authorization": f"Bearer {self.tokens[user]}", "Content-Type": "application/json"}
        failures = []
        while not self.stopped.is_set():
            turn += 1
            try:
                with closing(HTTPConnection("127.0.0.1", self.ports[turn % len(self.ports)], timeout=120)) as web:
                    web.request(method, f"/api/v1/workflow/{path}", body, headers)
                    reply = web.getresponse()
                    content = reply.read()
                if reply.status < 500:
                    return reply.status, json.loads(content), failures
                failures.append(reply.status)
            except ConnectionRefusedError:
                pass
            except (OSError, HTTPException):
                failures.append("cut off")
            if turn % len(self.ports) == 0:
                self.stopped.wait(0.2)
        return None, {}, failures
