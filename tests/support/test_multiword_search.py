import pytest

from tests.helpers import catalog, fleet

NAMES = ("acme-shop/cart-cache", "acme-shop/orders", "acme-shop/eu-orders", "globex-web/cart")


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("acme cart", ["acme-shop/cart-cache"]),
        ("CACHE  shop", ["acme-shop/cart-cache"]),
        ("acme-shop/cart", ["acme-shop/cart-cache"]),
        ("cart", ["globex-web/cart", "acme-shop/cart-cache"]),
        ("acme orders", ["acme-shop/orders", "acme-shop/eu-orders"]),
        ("acme-shop/orders", ["acme-shop/orders", "acme-shop/eu-orders"]),
        ("globex cache", []),
    ],
)
def test_every_word_narrows_and_an_exact_name_comes_before_the_others(pages, text, expected):
    pages.put(*(catalog.to_manifest(fleet.service(*reversed(name.split("/")))) for name in NAMES))
    response = pages.client("support").get("/search/", {"q": text})
    if response.status_code == 302:
        assert ["/".join(response.url.split("/")[2:5:2])] == expected
    else:
        assert [str(service.row) for service, _ in response.context["matches"]] == expected


def test_people_and_organizations_are_found_by_words_in_any_order(pages):
    client = pages.client("provider")
    people = client.get("/people/", {"q": "example view"}).text
    assert ("viewer@demo.example" in people, "tenant@demo.example" in people) == (True, False)
    organizations = client.get("/organizations/", {"q": "bex glo"}).text
    assert ("Globex" in organizations, "Acme" in organizations) == (True, False)
