"""One chaos run, from an empty folder to the evidence."""

import random
from contextlib import ExitStack, closing, contextmanager

from tests.chaos import receivers
from tests.chaos.clients import Clients
from tests.chaos.deployment import Deployment, Stalled
from tests.chaos.faults import Faults

# With fewer payments to a fault, none of them might get as far as the point where it strikes.
SMALLEST_SHARE = 4


@contextmanager
def chaos(folder, database, *, instances, faults, seed, only=(), patience=120, tell=lambda text: None):
    """Gives the evidence for the checker, and the deployment, which is still up. `patience` is in seconds."""
    with ExitStack() as stack:
        mail, bank = stack.enter_context(receivers.mail_server()), stack.enter_context(receivers.bank_server())
        clients_end = stack.enter_context(ExitStack())  # After the processes, so that no client waits for an answer.
        site = Deployment(folder, stack, database, mail.url, patience)
        clients = clients_end.enter_context(closing(Clients(site.ports, site.books("prepare", bank.url), seed)))
        site.start_cluster() if database == "postgresql" else site.start_serve()
        site.wait("the processes", lambda: True)
        trouble = Faults(site, clients, mail, bank, random.Random(seed))
        struck, stalls = [], []
        try:
            for number, name in enumerate(trouble.plan(faults, only), 1):
                trouble.kinds[name](instances * number // faults - len(clients.payments))
                struck.append(name)
                tell(f"{number}: {name} ({len(clients.record)} calls, {len(bank.received)} webhooks)")
                trouble.wait("the payments to begin", lambda: (last := clients.payments[-1]).running() or last.done())
            trouble.wait("the last calls", lambda: all(payment.done() for payment in clients.payments))
            for payment in clients.payments:
                payment.result()
        except Stalled as stall:
            stalls.append(str(stall))
        clients.stopped.set()
        books = site.books("read", patience)
        seen = {"calls": list(clients.record), "mails": list(mail.received), "webhooks": list(bank.received)}
        yield books | seen | {"faults": struck, "stalls": stalls, "crashes": site.crashes}, site
