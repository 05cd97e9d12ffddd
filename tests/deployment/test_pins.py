from importlib.metadata import distributions

from packaging.specifiers import SpecifierSet

from tests.support.processes import ROOT


def test_every_pin_installs_on_the_python_of_debian_12() -> None:
    pins = (ROOT / "constraints.txt").read_text().splitlines()
    pinned = [each for each in distributions() if f"{each.name}=={each.version}" in pins]
    assert [each.name for each in pinned if "3.11.2" not in SpecifierSet(each.metadata["Requires-Python"] or "")] == []
