"""The real settings, on a home of their own that is thrown away."""

import atexit
import os
import shutil
import sys
import tempfile

from tests.helpers.scratch import SCRATCH

# The tests start Python hundreds of times, and their packages are installed uncompiled.
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
sys.dont_write_bytecode = False

_home = tempfile.mkdtemp(prefix="chandlery-django-", dir=SCRATCH)
atexit.register(shutil.rmtree, _home, ignore_errors=True)
# Until a test brings a stack, there is no cluster to reach, least of all the developer's own.
os.environ.update(CHANDLERY_HOME=_home, CHANDLERY_KUBECONFIG=f"{_home}/no-cluster")

from console.settings import *  # noqa: E402, F403
from console.settings import DATABASES  # noqa: E402

match os.environ.get("CHANDLERY_TEST_DATABASE", "sqlite"):
    case "sqlite":
        # A file, so that threads in one test really contend for it.
        DATABASES["default"]["TEST"] = {"NAME": f"{_home}/test.sqlite3"}
    case "postgresql":
        # A fixture starts the server, and fills in its address.
        DATABASES["default"] = {
            "ENGINE": "django.db.backends.postgresql",
            "HOST": f"{_home}/no-server",
        }
    case _other:
        sys.exit(f"CHANDLERY_TEST_DATABASE must be sqlite or postgresql, not {_other}.")
PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
# As in the demo. Not by its variable, which the stacks that tests start would inherit.
STAFF_SECOND_FACTOR = False
# For controllers: it would fall on whichever test is running when a shared service comes of age.
os.environ["CHANDLERY_FIRST_BACKUP"] = "off"
