"""The manual's links lead somewhere, and its generated pages are current."""

import re

import pytest

from scripts import crd_reference
from tests.helpers.stack import CHECKOUT

PAGES = sorted([*CHECKOUT.glob("*.md"), *CHECKOUT.glob("docs/**/*.md")])


def prose(page):
    return re.sub(r"^ *```.*?^ *```$", "", page.read_text("utf-8"), flags=re.MULTILINE | re.DOTALL)


def links(page):
    for target in re.findall(r"\]\((?!https?:)([^)\s]+)\)", prose(page)):
        path, _, anchor = target.partition("#")
        yield target, (page.parent / path).resolve() if path else page, anchor


def anchors(page):
    headings = re.findall(r"^#+ (.+)$", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w\- ]", "", heading).lower().replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(CHECKOUT)))
def test_every_link_leads_to_a_file_and_a_heading(page):
    broken = [
        target
        for target, path, anchor in links(page)
        if not path.exists() or (anchor and anchor not in anchors(path))
    ]
    assert broken == []


def test_every_page_is_linked_from_another():
    linked = {path for page in PAGES for _, path, _ in links(page) if path != page}
    assert set(PAGES) - linked <= {CHECKOUT / "README.md"}


def test_the_crd_reference_is_the_generated_one():
    folder = CHECKOUT / crd_reference.FOLDER
    committed = {
        str(path.relative_to(CHECKOUT)): path.read_text("utf-8")
        for path in (folder.with_suffix(".md"), *folder.iterdir())
    }
    assert committed == crd_reference.render_pages(), "Run scripts/generate."


def test_the_crd_reference_gives_types_constraints_and_shared_structures():
    page = crd_reference.render_pages()[f"{crd_reference.FOLDER}/managedservice.md"]
    assert "| `spec.planRef.name` | string | Required. " in page
    assert re.search(r"^\| `spec.deletionPolicy` .* Values: .*`Retain`", page, re.MULTILINE)
    assert "The fields are those of `spec` in [ManagedServicePlan](managedserviceplan.md)." in page
