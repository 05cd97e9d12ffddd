"""The inbox page, through Django's whole request cycle, among many finished requests."""

from typing import Any

from benchmarks import harness


def measure(label: str, user: Any, rounds: int, query: str = "") -> None:
    from django.db import connection
    from django.test import Client
    from django.urls import reverse

    client = Client(headers={"Host": "127.0.0.1"})
    client.force_login(user)
    statements: list[str] = []

    def count(execute: Any, sql: str, *rest: Any) -> Any:
        statements.append(sql)
        return execute(sql, *rest)

    def load() -> None:
        statements.clear()
        assert client.get(reverse("signoff:inbox") + query).status_code == 200

    with connection.execute_wrapper(count):
        milliseconds = harness.times(load, rounds)
    harness.report(f"{label}, {len(statements)} queries", milliseconds)


def main() -> None:
    parser = harness.arguments(__doc__)
    parser.add_argument("--instances", type=int, default=1_000_000)
    parser.add_argument("--open", type=int, default=100_000)
    parser.add_argument("--rounds", type=int, default=200)
    options = parser.parse_args()
    with harness.signoff(options) as office:
        harness.fill(office, options.instances, waiting=options.open)
        print(f"{options.instances:,} instances, {options.open:,} open tasks, {options.database}")
        measure("full, by name", office.manager, options.rounds)
        measure("full, a role's queue", office.finance, options.rounds)
        measure("empty", office.director, options.rounds)
        measure("done", office.finance, options.rounds, "?part=done")
        measure("a search that finds nothing", office.finance, max(2, options.rounds // 20), "?q=zebra")


if __name__ == "__main__":
    main()
