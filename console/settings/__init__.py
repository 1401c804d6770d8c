"""Every setting that an installation may change is an environment variable, read here."""

from console.settings.base import *  # noqa: F403
from console.settings.delivery import *  # noqa: F403
from console.settings.sign_in import *  # noqa: F403
