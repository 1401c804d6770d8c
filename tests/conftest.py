import pytest
from hypothesis import settings

pytest_plugins = [
    "tests.helpers.cluster_fixtures",
    "tests.helpers.console_fixtures",
    "tests.helpers.browser_fixtures",
]
_STACK_LANES = dict.fromkeys(("operations", "registry", "controller"), "engines")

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
        elif "operators_world" in item.fixturenames:
            item.add_marker(pytest.mark.stack)
            lane = "kubernetes"
        elif item.get_closest_marker("slow"):
            lane = item.originalname
        item.add_marker(pytest.mark.xdist_group(lane))
    yield
    if hasattr(config, "workerinput"):
        # Lanes are handed out in this order. Short ones go last, so the workers end together.
        items.sort(key=_shortness)


def pytest_runtest_setup(item):
    # In that order no later test needs the shared stack, and at rest it costs a tenth of a core.
    stack = getattr(item.config, "shared_stack", None)
    if stack and hasattr(item.config, "workerinput") and _shortness(item):
        stack.stop()


def _shortness(item):
    if item.get_closest_marker("stack") or {"own_stack", "upgraded"} & {*item.fixturenames}:
        return 0
    return 1 if item.get_closest_marker("slow") else 2
