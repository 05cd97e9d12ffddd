import pytest

from tests.directory.support import keeper, signed_in


@pytest.fixture
def staff(office):
    """A browser in which `office.keeper` is signed in."""
    return signed_in(keeper(office))


@pytest.fixture
def root(office):
    return signed_in(office.hire("root", is_staff=True, is_superuser=True))
