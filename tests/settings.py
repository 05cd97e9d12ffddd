import os
import tempfile

_data = tempfile.TemporaryDirectory(prefix="signoff-tests-")
os.environ["SIGNOFF_DATA_DIR"] = _data.name

from config.settings import *  # noqa: E402, F403

PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
