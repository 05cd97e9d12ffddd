import os
import tempfile

# Whatever the developer's shell points at, tests touch only what they start themselves.
_OTHERS = ("REDIS_URL", "EMAIL_URL", "SECRET_KEY", "SECRET_KEY_FALLBACKS", "LANGUAGE_CODE", "FORWARDED_ALLOW_IPS")
for _name in list(os.environ):
    if _name in _OTHERS or (_name.startswith("SIGNOFF_") and not _name.startswith("SIGNOFF_TEST_")):
        del os.environ[_name]
_data = tempfile.TemporaryDirectory(prefix="signoff-tests-")
os.environ["SIGNOFF_DATA_DIR"] = _data.name
_postgresql = os.environ.get("SIGNOFF_TEST_DATABASE") == "postgresql"
# Port 1 is a stand-in: tests.support.databases fills in the real one when it has started the cluster.
os.environ["DATABASE_URL"] = "postgres://signoff@127.0.0.1:1/signoff" if _postgresql else ""

from config.settings import *  # noqa: E402, F403
from config.settings import DATABASES  # noqa: E402

if not _postgresql:
    # A real file, so that threads and subprocesses share it.
    DATABASES["default"]["TEST"] = {"NAME": os.path.join(_data.name, "test.sqlite3")}
    DATABASES["default"]["OPTIONS"]["init_command"] += "; PRAGMA synchronous=OFF"

PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
# Look static files up when asked for, not all of them for each test client.
WHITENOISE_AUTOREFRESH = True
