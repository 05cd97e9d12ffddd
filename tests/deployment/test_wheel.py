"""The wheel, built from what an image is built from, and installed away from the checkout."""

import re
import shutil
import subprocess
import sys
import venv
from html import unescape
from importlib.metadata import Distribution, distribution
from urllib.parse import urljoin
from zipfile import ZipFile

import requests
from packaging.requirements import Requirement

from tests.support.processes import ROOT
from tests.support.programs import running, wait_until

PACKAGES = ("approvals", "config", "designer", "notifications", "signoff", "workflows")
PAGES = ("/", "/new", "/requests", "/notifications", "/account", "/admin/", "/api/v1/workflow/docs")
PAGES += ("/designer/PurchaseApproval", "/admin/signoff_definitions/definition/", "/admin/signoff_runtime/instance/")


def pip(*args):
    subprocess.run([sys.executable, "-m", "pip", "--quiet", "--disable-pip-version-check", *args], check=True)


def build(folder):
    """From links to what .dockerignore lets through, so that the image's build cannot lack a file either."""
    for pattern in re.findall("^!(.*)", (ROOT / ".dockerignore").read_text(), re.M):
        for path in ROOT.glob(pattern):
            (link := folder / path.relative_to(ROOT)).parent.mkdir(parents=True, exist_ok=True)
            link.symlink_to(path)
    pip("wheel", "--no-deps", "--no-index", "--no-build-isolation", "--no-cache-dir", "--wheel-dir", folder, folder)
    return next(folder.glob("*.whl"))


def needed(package, extras=()):
    for wanted in map(Requirement, package.requires or ()):
        if not wanted.marker or any(wanted.marker.evaluate({"extra": extra}) for extra in ("", *extras)):
            yield (library := distribution(wanted.name))
            yield from needed(library, wanted.extras)


def install(wheel, folder):
    """It links to this environment's libraries, but only to those that the wheel asks for."""
    venv.create(folder, symlinks=True)
    pip("--python", folder / "bin/python", "install", "--no-deps", "--no-index", "--no-compile", wheel)
    [site] = folder.glob("lib/*/site-packages")
    for library in {each.name: each for each in needed(Distribution.at(next(site.glob("signoff-*"))))}.values():
        for top in {file.parts[0] for file in library.files} - {"..", *(path.name for path in site.iterdir())}:
            (site / top).symlink_to(library.locate_file(top))
    return folder / "bin"


def test_the_installed_wheel_serves_the_demo_with_every_static_file(tmp_path):
    wheel = build(tmp_path / "source")
    names = ZipFile(wheel).namelist()
    assert {name.split("/")[0] for name in names if ".dist-info/" not in name} == {*PACKAGES, "signoff_assets"}
    assert not [name for name in names if re.search(r"node_modules|frontend|__pycache__|(^|/)tests/|\.tsx?$", name)]
    own = (path for package in PACKAGES if package != "designer" for path in (ROOT / package).rglob("*.*"))
    assert {str(path.relative_to(ROOT)) for path in own if path.suffix != ".pyc"} <= set(names)

    programs, log = install(wheel, tmp_path / "environment"), tmp_path / "serve.log"
    for_production = "import channels_redis.pubsub, kombu.transport.redis, psycopg_pool"
    subprocess.run([programs / "python", "-I", "-c", for_production], check=True)
    # Nothing else is on the PATH, so Node is not.
    command = [shutil.which("env"), "-i", f"PATH={programs}", "signoff", "serve", "--demo", "--port", "0"]
    with log.open("w") as file, running(command, cwd=tmp_path, stdout=file, stderr=file) as server:

        def address():
            assert server.poll() is None, log.read_text()
            return re.search(r"listening on (\S+)", log.read_text())

        site, browser = wait_until(address, timeout=180, interval=0.2)[1], requests.Session()
        browser.trust_env = False

        def get(address):
            reply = browser.get(urljoin(site, unescape(address)), allow_redirects=False)
            assert reply.status_code == 200, address
            return reply

        pages = {"/sign-in": get("/sign-in").text}

        def visit(username, *addresses):
            form = {"username": username, "password": re.search(r"password (\S+)", log.read_text())[1]}
            browser.post(f"{site}/sign-in", form | {"csrfmiddlewaretoken": browser.cookies["csrftoken"]})
            pages.update({address: get(address).text for address in addresses})

        visit("manager", "/", "/new")
        visit("manager", re.search(r"/tasks/[\w-]+", pages["/"])[0], re.search(r"/new/\d+", pages["/new"])[0])
        visit("admin", *PAGES)

        assert all('rel="stylesheet"' in page for page in pages.values())
        used = {address for page in pages.values() for address in re.findall(r'"(/static/[^"]+\.\w+)"', page)}
        shipped = {f"/{path.relative_to(ROOT)}" for path in (ROOT / "static").rglob("*.*")}
        for address in used | shipped:
            get(address)
    assert (server.returncode, "Traceback" in log.read_text()) == (0, False)
