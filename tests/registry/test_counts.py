"""A registry's counts add up to what it desires."""

import re

from tests.registry import mirrored


def tallies(pages):
    page = pages.client("viewer").get("/p/acme-shop/registries/crm/").text
    matches = re.findall(r'id="tally-(\w+)".*?<strong>(\d+)</strong>', page, re.DOTALL)
    return {key: int(count) for key, count in matches if count != "0"}, page


def test_tenants_of_unusable_rows_count_as_missing(pages):
    problems = [{"uid": "oak", "reason": "DuplicateID", "message": "Its ID is repeated."}]
    pages.put(mirrored.registry("crm", desired=6, rowProblems=problems, rowProblemCount=1))
    pages.put(*map(mirrored.tenant, ("ash", "elm", "fir", "yew")))
    assert tallies(pages)[0] == {"all": 6, "Ready": 4, "missing": 2}
    listed = pages.client("viewer").get("/p/acme-shop/registries/").text
    assert re.search(r'data-label="Missing"[^>]*>2<', listed)


def test_tenants_beyond_the_desired_are_named(pages):
    pages.put(mirrored.registry("crm", desired=1), *map(mirrored.tenant, ("ash", "elm", "fir")))
    counts, page = tallies(pages)
    assert counts == {"all": 1, "Ready": 3}
    assert "and 2 no longer desired" in page
