import pytest
from django.contrib.auth import get_user_model

from tests.support.world import approve
from workflows.backoffice.audit import sealing


@pytest.fixture(autouse=True)
def data_dir(settings, tmp_path):
    """Each test has its own key, and its own copy of the latest checkpoint."""
    settings.SIGNOFF_DATA_DIR = tmp_path / "data"
    settings.MEDIA_ROOT = tmp_path / "uploads"


@pytest.fixture
def seal(django_capture_on_commit_callbacks):
    def run():
        with django_capture_on_commit_callbacks(execute=True):
            sealing.seal()

    return run


@pytest.fixture
def run(office):
    """An approved purchase of three entries."""
    run = approve(office.purchase(), "manager", office.manager, comment="Looks right")
    return approve(run, "finance", office.finance)


@pytest.fixture
def auditor(office):
    return office.hire("audrey", "Auditor", is_staff=True)


@pytest.fixture
def root(office):
    return get_user_model().objects.create_superuser("root")
