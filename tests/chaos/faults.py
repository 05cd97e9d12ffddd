"""The faults. Each lets its share of the payments go, and returns only when it has really struck."""

from functools import partial

from redis import Redis

from tests.chaos.tripwires import POINTS


class Faults:
    def __init__(self, site, clients, mail, bank, chance):
        self.site, self.clients, self.chance = site, clients, chance
        self.kinds = {f"kill {point}": partial(self._trip, point) for point in POINTS}
        self.kinds |= {"mail server hangs": partial(self._hang, mail), "bank hangs": partial(self._hang, bank)}
        if "serve" in site.live:
            self.kinds["kill serve"] = partial(self._kill, ["serve"])
            return
        self.kinds |= {
            "kill a web process": partial(self._kill, ["web 1", "web 2"]),
            "kill a worker": partial(self._kill, ["worker 1", "worker 2"]),
            "kill beat": partial(self._kill, ["beat"]),
            "restart PostgreSQL": partial(self._amid_calls, site.restart_postgresql),
            "restart Redis": self._restart_redis,
            "empty Redis": partial(self._amid_calls, self._empty_redis),
        }

    def plan(self, count, only):
        """Every kind, or each of `only`, once in a random order before any comes again."""
        names, kinds = [], list(only or self.kinds)
        while len(names) < count:
            names += self.chance.sample(kinds, len(kinds))
        return names[:count]

    def wait(self, what, condition):
        self.site.wait(what, condition, lambda: len(self.clients.record))

    def _trip(self, point, share):
        wire = self.site.data / point
        wire.touch()
        self.clients.release(share)
        self.wait(f"a process to die {point}", lambda: not wire.exists())

    def _hang(self, receiver, share):
        receiver.hang(keep=self.chance.random() < 0.5)
        self.clients.release(share)
        self.wait("a sender to run into the hang", lambda: not receiver.armed)

    def _amid_calls(self, strike, share):
        # A payment has at least five calls.
        moment = len(self.clients.record) + self.chance.randint(1, 3 * share)
        self.clients.release(share)
        self.wait("calls to be answered", lambda: len(self.clients.record) >= moment)
        strike()

    def _kill(self, names, share):
        self._amid_calls(partial(self.site.kill, self.chance.choice(names)), share)

    def _empty_redis(self):
        self.wait("Redis", self.site.redis_is_up)
        with Redis("127.0.0.1", self.site.redis_port, socket_timeout=60) as redis:
            redis.flushall()

    def _restart_redis(self, share):
        self.site.held_down.add("redis")
        self.site.kill("redis")
        payments = self.clients.release(share)
        # The checker sees to it that their calls succeeded.
        self.wait("calls to be answered without Redis", lambda: all(payment.done() for payment in payments))
        self.site.held_down.clear()
