"""Follows the walk-through in docs/embedding.md in a new project."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.processes import ROOT

# Those that install, ask questions or keep running.
LEFT_OUT = re.compile("pip install|createsuperuser|changepassword|runserver|signoff_jobs")


@pytest.mark.only_on("sqlite")
def test_the_walk_through_ends_in_an_approved_order(tmp_path: Path) -> None:
    text = (ROOT / "docs/embedding.md").read_text().partition("\n## Walk-through")[2].partition("\n## ")[0]
    env = {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    printed = ""
    for name, code in re.findall(r"(?:`([\w/.-]+)`[\w ,]*:\n\n)?^```\w+\n(.*?)^```", text, re.DOTALL | re.MULTILINE):
        if name:
            with (tmp_path / name).open("a") as file:
                file.write(code)
            continue
        script = "\n".join(line.removeprefix("$ ") for line in code.splitlines() if not LEFT_OUT.search(line))
        done = subprocess.run(["sh", "-ec", script], env=env, cwd=tmp_path, capture_output=True, text=True, timeout=600)
        assert (done.returncode, done.stderr) == (0, ""), done.stdout
        printed += done.stdout
    assert "Published OrderApproval v1" in printed
    assert " 1 passed" in printed
