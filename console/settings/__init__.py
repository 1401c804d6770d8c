"""Django's settings. Everything that an installation may change is an environment variable."""

import gc

from console.settings.base import *  # noqa: F403
from console.settings.base import DEPLOYED
from console.settings.delivery import *  # noqa: F403
from console.settings.sign_in import *  # noqa: F403

if DEPLOYED:
    from console.settings.deployed import *  # noqa: F403
else:
    from console.settings.home import *  # noqa: F403

# At the default of 700, garbage collection takes a fifth of Django's startup time.
gc.set_threshold(50_000)
