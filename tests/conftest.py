import pytest
from hypothesis import settings

pytest_plugins = [
    "tests.support.cluster_fixtures",
    "tests.support.console_fixtures",
    "tests.support.browser_fixtures",
]
_OF_ENGINES = ("operations", "runtime")

settings.register_profile(
    "seeded", derandomize=True, deadline=None, max_examples=150, database=None
)
settings.load_profile("seeded")


def pytest_addoption(parser):
    parser.addoption(
        "--require-browser", action="store_true", help="fail, not skip, without Chromium"
    )


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        # Side by side, each worker has a stack of its own. Few lanes need few stacks.
        lane = item.nodeid.partition("::")[0]
        if "stack" in item.fixturenames:
            item.add_marker(pytest.mark.stack)
            lane = "engines" if item.path.parent.name in _OF_ENGINES else "stack"
        item.add_marker(pytest.mark.xdist_group(lane))
