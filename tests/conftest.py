import pytest
from django.conf import settings as django_settings
from hypothesis import HealthCheck, settings

from tests.support import programs

_FIXTURES = ("servers", "browsers", "processes", "world", "races", "supplier")
pytest_plugins = [f"tests.support.{name}" for name in _FIXTURES]

settings.register_profile(
    "signoff", derandomize=True, database=None, deadline=None, suppress_health_check=[HealthCheck.too_slow]
)
settings.load_profile("signoff")


@pytest.fixture(scope="session")
def django_db_modify_db_settings(request):
    if request.config.getoption("database") == "postgresql":
        django_settings.DATABASES["default"]["PORT"] = request.getfixturevalue("postgresql_port")


@pytest.fixture
def wait_until():
    return programs.wait_until


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    """Tests log half surrogate pairs on purpose, which xdist cannot pass between its processes."""
    report = yield
    report.sections = [(title, text.encode(errors="backslashreplace").decode()) for title, text in report.sections]
    return report
