"""Importing a large lookup table, finding rows in it, and starting a workflow that does."""

import itertools
import json
import time
from typing import Any

from benchmarks import harness
from tests.support import xml


def invoice(office: Any, table: Any, codes: list[str]) -> None:
    """examples/invoice.xml, on a bound row that has a line for each code."""
    from django.db import connection

    from workflows import engine

    table.name = "Cost centres"
    table.save()
    lines = json.dumps([{"what": "Parts and labour", "centre": code, "amount": 12.5} for code in codes])
    with connection.cursor() as cursor:
        cursor.execute(
            "CREATE TABLE invoice (id int UNIQUE, company_id int, status text, code text, total numeric, lines json)"
        )
        rows = [(key, office.company.pk, 12.5 * len(codes), lines) for key in range(31)]
        cursor.executemany("INSERT INTO invoice VALUES (%s, %s, 'New', 'INV', %s, %s)", rows)
    name, clerk, keys = (
        office.publish(xml.example("invoice.xml")).name,
        office.hire("clerk", "Payables"),
        itertools.count(),
    )

    def start() -> None:
        assert engine.start(name, entity_id=next(keys), user=clerk).nodes == ["owners"]

    harness.report(f"start of a bound invoice of {len(codes):,} lines", harness.times(start, 30))


def main() -> None:
    parser = harness.arguments(__doc__)
    parser.add_argument("--rows", type=int, default=100_000)
    options = parser.parse_args()
    with harness.signoff(options) as office:
        from workflows import engine
        from workflows.directory import lookups
        from workflows.directory.lookups.importing import import_table
        from workflows.directory.models import LookupTable

        table = LookupTable.objects.create(company=office.company, name="Centres")
        codes = [f"{number:06}" for number in range(options.rows)]
        for label, budget in (
            ("import into an empty table", 10),
            ("import, every row changed", 20),
            ("import, none changed", 20),
        ):
            content = "code,owner,budget,active\n" + "".join(f"{code},finance,{budget}.50,yes\n" for code in codes)
            began = time.perf_counter()
            import_table(table, content.encode())
            print(f"{f'{label} ({options.rows:,} rows)':<52} {time.perf_counter() - began:8.2f} s", flush=True)

        spread = codes[:: max(1, options.rows // 1000)]
        each = itertools.cycle(spread)

        def find(**matches: object) -> object:
            return lookups.find(office.company.pk, "Centres", matches)

        harness.report("find one value", harness.times(lambda: find(code=next(each)), 200))
        harness.report("find by two columns", harness.times(lambda: find(active=True, code=next(each)), 200))
        harness.report(f"find {len(spread):,} values", harness.times(lambda: find(code=spread), 30))

        payload = xml.element("Payload", "<Table>Centres</Table>", xml.element("Match", Column="code", Value="@code"))
        flow = xml.chain(
            xml.node("find", "Action", payload, ActionType="Lookup", SaveAs="centre"),
            xml.approval("owner", xml.element("Approver", Type="FieldValue", Value="@centre.owner")),
        )
        name = office.publish(flow).name

        def start(code: object) -> None:
            assert engine.start(name, context={"code": code}, user=office.alice).nodes == ["owner"]

        harness.report("start, looking up one value", harness.times(lambda: start(next(each)), 100))
        harness.report(f"start, looking up {len(spread):,} values", harness.times(lambda: start(spread), 30))
        invoice(office, table, spread)


if __name__ == "__main__":
    main()
