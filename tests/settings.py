"""The product's settings with a scratch data folder, and a database that threads can share."""

import atexit
import os
import shutil
import tempfile

os.environ["BLIN_DATA_DIR"] = _scratch = tempfile.mkdtemp(prefix="blin-tests-")
atexit.register(shutil.rmtree, _scratch, ignore_errors=True)

from blin_site.settings import *  # noqa: E402, F403
from blin_site.settings import DATA_DIR, DATABASES  # noqa: E402

if "sqlite" in DATABASES["default"]["ENGINE"]:
    DATABASES["default"]["TEST"] = {"NAME": DATA_DIR / "test.sqlite3"}
PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
SECRET_KEY = "for tests, which may not look for one in the database"
