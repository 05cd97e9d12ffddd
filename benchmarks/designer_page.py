"""Opens a large workflow in the designer, drags a node across it, and weighs the first load."""

import gzip
import itertools
import shutil
import threading
import time
from typing import Any

from playwright.sync_api import sync_playwright

from benchmarks import harness
from tests.support import xml

_PAINTED = "new Promise(done => requestAnimationFrame(() => setTimeout(() => done(performance.now()))))"
_WATCH_FRAMES = """() => {
  window.frameTimes = [];
  const tick = (now) => { frameTimes.push(now); requestAnimationFrame(tick); };
  requestAnimationFrame(tick);
}"""


def large(count: int) -> str:
    """Stages of a decision, two approvals, a rework loop and an End, with no positions."""
    nodes, edges = [xml.node("s0", "End")], []
    stages = (count - 2) // 5
    for stage in range(stages):
        check, first, second, rework, stop = (f"{name} {stage}" for name in ("Check", "First", "Second", "Fix", "Stop"))
        onward = f"Check {stage + 1}" if stage + 1 < stages else "s0"
        nodes += [xml.node(check, "Decision"), xml.approval(first, xml.role("Finance"))]
        nodes += [xml.approval(second, xml.role("Directors")), xml.standard(rework), xml.node(stop, "End")]
        edges += [xml.edge(check, first, Expression="@amount > 1000"), xml.edge(check, second)]
        edges += [xml.edge(first, second, "Approve"), xml.edge(first, stop, "Reject")]
        edges += [xml.edge(first, rework, "Send back"), xml.edge(rework, check, "Resubmit")]
        edges += [xml.edge(second, onward, "Approve"), xml.edge(second, stop, "Reject")]
    return xml.workflow(nodes, [xml.edge("start", "Check 0"), *edges], name="Large")


def serve() -> str:
    from django.core.servers.basehttp import ThreadedWSGIServer
    from django.core.wsgi import get_wsgi_application
    from django.test.testcases import QuietWSGIRequestHandler

    server = ThreadedWSGIServer(("127.0.0.1", 0), QuietWSGIRequestHandler)
    server.set_app(get_wsgi_application())
    threading.Thread(target=server.serve_forever, daemon=True).start()
    return f"http://127.0.0.1:{server.server_port}"


def drag(page: Any, x: float, y: float) -> None:
    page.mouse.move(x, y)
    page.mouse.down()
    page.evaluate(_WATCH_FRAMES)
    page.mouse.move(x - 240, y + 120, steps=120)
    times = page.evaluate("frameTimes")
    harness.report("Frame while dragging", [after - before for before, after in itertools.pairwise(times)])
    began = time.perf_counter()
    page.mouse.up()
    page.evaluate("new Promise(requestAnimationFrame)")
    print(f"Drop, with its lines routed again: {(time.perf_counter() - began) * 1000:.0f} ms")


def main() -> None:
    parser = harness.arguments(__doc__)
    parser.add_argument("--nodes", type=int, default=302)
    parser.add_argument("--runs", type=int, default=5)
    options = parser.parse_args()
    with harness.signoff(options) as office:
        from django.test import Client

        from tests.designer.driver import Designer, middle

        source = large(options.nodes)
        definition, site, client = office.publish(source), serve(), Client()
        client.force_login(office.grant(office.admin, "change"))
        cookie = {"name": "sessionid", "value": client.cookies["sessionid"].value, "url": site}
        with sync_playwright() as playwright:
            browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
            opened = []
            for _ in range(options.runs + 1):
                for context in browser.contexts:
                    context.close()
                page, responses = browser.new_page(viewport={"width": 1440, "height": 900}), []
                page.context.add_cookies([cookie])
                page.on("response", responses.append)
                designer = Designer(page, site, definition)
                page.wait_for_selector(".react-flow:has(.react-flow__node) .sd-line", state="attached")
                opened.append(page.evaluate(_PAINTED))
            size = f"{source.count('<Node ')} nodes, {source.count('<Transition ')} transitions"
            harness.report(f"Open {size}, empty cache", opened[1:])
            print(f"First load, gzipped: {sum(len(gzip.compress(each.body())) for each in responses) / 1000:.0f} KB")
            page.wait_for_load_state("networkidle")
            drag(page, *middle(designer.node("First 0")))


if __name__ == "__main__":
    main()
