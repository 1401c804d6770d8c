import pytest
from hypothesis import settings

pytest_plugins = [
    "tests.helpers.cluster_fixtures",
    "tests.helpers.console_fixtures",
    "tests.helpers.browser_fixtures",
]
_STACK_LANES = dict.fromkeys(("operations", "registry", "controller"), "engines")
# The lanes that build something expensive, longest first.
_LONG_LANES = ("stack", "engines", "release", "kubernetes", "conformance", "chart")

settings.register_profile(
    "seeded", derandomize=True, deadline=None, max_examples=150, database=None
)
settings.load_profile("seeded")


def pytest_addoption(parser):
    parser.addoption(
        "--require-browser", action="store_true", help="fail, not skip, without Chromium"
    )


@pytest.hookimpl(wrapper=True)
def pytest_collection_modifyitems(config, items):
    for item in items:
        # Side by side, each worker has a stack of its own. Few lanes need few stacks.
        lane = item.nodeid.partition("::")[0]
        if "stack" in item.fixturenames:
            item.add_marker(pytest.mark.stack)
            lane = _STACK_LANES.get(item.path.parent.name, "stack")
        elif "own_stack" in item.fixturenames:
            lane = "conformance"
        elif "upgraded" in item.fixturenames:
            lane = "release"
        elif "kubernetes_env" in item.fixturenames:
            item.add_marker(pytest.mark.stack)
            lane = "kubernetes"
        elif "installation" in item.fixturenames and item.path.parent.name == "deploy":
            lane = "chart"
        elif item.get_closest_marker("slow"):
            lane = item.originalname
        item.add_marker(pytest.mark.xdist_group(lane))
    shuffled = list(items)
    yield
    # pytest-randomly has shuffled the tests, and pytest-django has sorted them by their use of the
    # database. This brings each folder and file together again, so its fixtures are built once.
    ranks = {}
    for item in shuffled:
        for path in (item.path.parent, item.path):
            ranks.setdefault(path, len(ranks))
    items.sort(key=lambda item: (ranks[item.path.parent], ranks[item.path]))
    if hasattr(config, "workerinput"):
        # Lanes are handed out in this order. Short ones go last, so the workers end together.
        items.sort(key=_lane_rank)


def pytest_runtest_setup(item):
    # In that order no later test needs the shared stack, and at rest it costs a tenth of a core.
    stack = getattr(item.config, "shared_stack", None)
    if stack and hasattr(item.config, "workerinput") and _lane_rank(item) >= len(_LONG_LANES):
        stack.stop()


def _lane_rank(item):
    [lane] = item.get_closest_marker("xdist_group").args
    if lane in _LONG_LANES:
        return _LONG_LANES.index(lane)
    return len(_LONG_LANES) + (not item.get_closest_marker("slow"))
