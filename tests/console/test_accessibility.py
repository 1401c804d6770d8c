"""Runs axe on every page of the access table, in both themes.

With SCREENSHOTS set to a folder, it also checks them at phone width, and leaves screenshots there.
ONLY_ROUTES keeps it to the routes whose name holds that text.
"""

import os
from pathlib import Path

import pytest
from django.conf import settings
from django.test import Client

from tests.console import access
from tests.console.access.roles import ROLES

AXE = (Path(__file__).parents[1] / "vendor" / "axe-core-4.14.1" / "axe.min.js").read_text()
# If a theme has changed no markup and moved or hidden nothing, only rules of colour can differ.
_FINDINGS = """async () => {
    const layout = JSON.stringify([document.body.outerHTML, [...document.querySelectorAll("*")].map(
        (node) => [node.getBoundingClientRect(), node.checkVisibility({visibilityProperty: true})]
    )]);
    const options = {resultTypes: ["violations"]};
    if (layout === window.checkedLayout) {
        const rules = axe.getRules(["cat.color"]).filter((rule) => rule.enabled);
        options.runOnly = rules.map((rule) => rule.ruleId);
    }
    window.checkedLayout = layout;
    return (await axe.run(options)).violations.map(
        ({id, nodes}) => `${id}: ${nodes.map((node) => node.target).join(", ")}`);
}"""

pytestmark = pytest.mark.slow


def is_core(row):
    """Returns whether the row is the first GET of a route for databases or approvals."""
    same = (other for other in access.databases.ROWS if (other[0], other[2]) == (row[0], "get"))
    return row is next(same, None)


@pytest.fixture(params=["core", pytest.param("others", marks=pytest.mark.long)])
def page_sessions(request, transactional_db, pages, live_server):
    """Lists each page once, with the session of the first role that may see it, if any."""
    access.prepare(pages)
    clients = {who: pages.client(who) for who in ROLES} | {None: Client()}
    targets = []
    for number, row in enumerate(access.ROWS):
        route, _, method, expected, *_ = row
        if method != "get" or os.environ.get("ONLY_ROUTES", "") not in route:
            continue
        if is_core(row) != (request.param == "core"):
            continue
        who = ROLES[expected.index(200)] if 200 in expected else None
        response = clients[who].get(url := access.url_of(row))
        if response.status_code == 200 and response["Content-Type"].startswith("text/html"):
            cookie = clients[who].cookies[settings.SESSION_COOKIE_NAME].value if who else ""
            targets.append((f"{route.replace(':', '-')}-{number}", url, cookie))
    return targets


def test_axe_finds_nothing(page_sessions, live_server, browser):
    page, findings = browser.page(live_server.url, reduced_motion="reduce"), []
    page.add_init_script(AXE)
    folder = os.environ.get("SCREENSHOTS")
    for name, url, session in page_sessions:
        cookie = {"name": settings.SESSION_COOKIE_NAME, "value": session, "url": live_server.url}
        page.context.add_cookies([cookie])
        page.goto(url)
        for theme, width in (("light", 1280), ("dark", 1280), ("dark", 360)):
            page.emulate_media(color_scheme=theme)
            page.set_viewport_size({"width": width, "height": 800})
            page.evaluate("Promise.all(document.getAnimations().map((effect) => effect.finished))")
            if width == 1280 or folder:
                findings += [f"{url} ({theme}): {finding}" for finding in page.evaluate(_FINDINGS)]
            if page.evaluate("document.documentElement.scrollWidth") > width:
                findings.append(f"{url} is wider than {width} px")
            if folder:
                page.screenshot(path=f"{folder}/{name}-{theme}-{width}.png", full_page=True)
    browser.close_pages()
    assert page_sessions or "ONLY_ROUTES" in os.environ
    assert findings == []
