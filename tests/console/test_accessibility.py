"""axe, on every page of the access table, in both themes.

With SCREENSHOTS set to a folder, it also judges them at phone width, and leaves pictures there.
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
    const shape = JSON.stringify([document.body.outerHTML, [...document.querySelectorAll("*")].map(
        (each) => [each.getBoundingClientRect(), each.checkVisibility({visibilityProperty: true})]
    )]);
    const options = {resultTypes: ["violations"]};
    if (shape === window.judgedShape) {
        const rules = axe.getRules(["cat.color"]).filter((each) => each.enabled);
        options.runOnly = rules.map((each) => each.ruleId);
    }
    window.judgedShape = shape;
    return (await axe.run(options)).violations.map(
        ({id, nodes}) => `${id}: ${nodes.map((each) => each.target).join(", ")}`);
}"""

pytestmark = pytest.mark.slow


def is_core(row):
    """The first row of each route to do with databases and approvals."""
    same = (each for each in access.databases.ROWS if (each[0], each[2]) == (row[0], "get"))
    return row is next(same, None)


@pytest.fixture(params=["core", pytest.param("others", marks=pytest.mark.long)])
def visits(request, transactional_db, pages, live_server):
    """Each page once, as the first role that may see it, or else as nobody."""
    access.prepare(pages)
    clients = {who: pages.client(who) for who in ROLES} | {None: Client()}
    found = []
    for number, row in enumerate(access.ROWS):
        route, _, method, expected, *_ = row
        if method != "get" or os.environ.get("ONLY_ROUTES", "") not in route:
            continue
        if is_core(row) != (request.param == "core"):
            continue
        who = ROLES[expected.index(200)] if 200 in expected else None
        answer = clients[who].get(url := access.url_of(row))
        if answer.status_code == 200 and answer["Content-Type"].startswith("text/html"):
            cookie = clients[who].cookies[settings.SESSION_COOKIE_NAME].value if who else ""
            found.append((f"{route.replace(':', '-')}-{number}", url, cookie))
    return found


def test_axe_finds_nothing(visits, live_server, browser):
    page, findings = browser.page(live_server.url, reduced_motion="reduce"), []
    page.add_init_script(AXE)
    folder = os.environ.get("SCREENSHOTS")
    for name, url, session in visits:
        cookie = {"name": settings.SESSION_COOKIE_NAME, "value": session, "url": live_server.url}
        page.context.add_cookies([cookie])
        page.goto(url)
        for theme, width in (("light", 1280), ("dark", 1280), ("dark", 360)):
            page.emulate_media(color_scheme=theme)
            page.set_viewport_size({"width": width, "height": 800})
            page.evaluate("Promise.all(document.getAnimations().map((each) => each.finished))")
            if width == 1280 or folder:
                findings += [f"{url} ({theme}): {each}" for each in page.evaluate(_FINDINGS)]
            if page.evaluate("document.documentElement.scrollWidth") > width:
                findings.append(f"{url} is wider than {width} px")
            if folder:
                page.screenshot(path=f"{folder}/{name}-{theme}-{width}.png", full_page=True)
    browser.close_pages()
    assert visits or "ONLY_ROUTES" in os.environ
    assert findings == []
