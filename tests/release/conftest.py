"""The fixture that upgrades a home from the latest release to today's code."""

import pytest

from chandlery.adapters.tools import ensure_installed
from chandlery.controller.families.clickhouse.local import sandbox
from tests.helpers.broker import BROKER_NETWORKS, PROJECT_HOST
from tests.helpers.browser_fixtures import Browser, launched_chromium
from tests.helpers.stack import Stack, temporary_folder
from tests.release import checkout
from tests.release.old_home import AUDIT, OldHome, commands_and_options

# The webhook's receiver is on 127.0.0.1.
_SETTINGS = BROKER_NETWORKS | {"CHANDLERY_ALLOWED_NETWORKS": f"{PROJECT_HOST},127.0.0.1"}


@pytest.fixture(scope="package")
def upgraded(pytestconfig):
    """A home that the release made, running under today's code with the release's files gone."""
    with (
        temporary_folder() as folder,
        Stack(folder, settings=_SETTINGS) as today,
        OldHome() as home,
    ):
        with (
            checkout.installed(folder / "release") as old,
            Stack(folder, [old / ".venv/bin/chandlery"], old, settings=_SETTINGS) as release,
        ):
            assert release.run("--version").returncode, "This is today's code, not the release."
            release.port, release.url = today.port, today.url
            release.start("--demo")
            with launched_chromium(pytestconfig.getoption("--require-browser")) as chromium:
                home.fill(release, Browser(chromium))
            home.options = commands_and_options(old / ".venv/bin/python")
            assert release.stop() == 0
            home.audit = release.query(AUDIT)
        # The release had no such programs, and `up` waits only a minute for existing services.
        ensure_installed([sandbox.TOOLS])
        home.stack = today.start("--demo")
        yield home
