import pytest

from chandlery.core.audit.models import AuditEvent
from chandlery.core.mirror import store
from chandlery.core.mirror.models import Service
from tests.helpers import catalog, fleet

REQUEST = "3f2b8c0d9e7a41f6b5c4d3e2f1a0b9c8"


@pytest.fixture
def find(pages):
    orders, twin = fleet.service(), fleet.service("orders", "globex-web", port=25433)
    cart = fleet.service("cart", port=2543)
    cart.metadata.annotations = {"chandlery.internal/display-name": "Shopping Basket"}
    request = fleet.request(twin, name="orders-scale-1a2b3c4d")
    request["metadata"]["uid"] = "0a0a0a0a-1111-2222-3333-444444444444"
    pages.put(*map(catalog.to_manifest, (orders, twin, cart)), request)
    AuditEvent.objects.create(
        action="credential.reveal", namespace="acme-shop", service_uid=cart.uid, request_id=REQUEST
    )

    def search(text):
        response = pages.client("support").get("/search/", {"q": text.format(uid=orders.uid)})
        if response.status_code == 302:
            return ["/".join(response.url.split("/")[2:5:2])]
        return sorted(str(service.row) for service, _ in response.context["matches"])

    return search


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("  Orders ", ["acme-shop/orders", "globex-web/orders"]),
        ("globex-web/orders", ["globex-web/orders"]),
        ("orders is down, says Outsider@demo.example.", ["globex-web/orders"]),
        ("shopping basket", ["acme-shop/cart"]),
        ("bask", ["acme-shop/cart"]),
        ("uid: “{uid}”", ["acme-shop/orders"]),
        ("localhost:2543", ["acme-shop/cart"]),
        ("25433", ["globex-web/orders"]),
        ("postgresql://app:s3cret@localhost:25432/app?sslmode=verify-full", ["acme-shop/orders"]),
        (
            'connection to server at "localhost" (127.0.0.1), port 25433 failed',
            ["globex-web/orders"],
        ),
        ("psql host=localhost port=2543 dbname=orders", ["acme-shop/cart"]),
        ("Demo <viewer@demo.example>", ["acme-shop/cart", "acme-shop/orders"]),
        ("orders-scale-1a2b3c4d", ["globex-web/orders"]),
        ("0A0A0A0A-1111-2222-3333-444444444444", ["globex-web/orders"]),
        (f"If you ask for help, quote {REQUEST}", ["acme-shop/cart"]),
        ("https://console.example/p/acme-shop/services/orders/", ["acme-shop/orders"]),
        (" ".join(f"w{n}" for n in range(90)) + " orders in acme-shop", ["acme-shop/orders"]),
        ("127.0.0.1:25433", ["globex-web/orders"]),
        ("Globex / Web", ["globex-web/orders"]),
        ("%", []),
        ("\0", []),
        ("", []),
        ("a " * 251, []),
    ],
)
def test_whatever_a_ticket_holds_finds_its_service(find, text, expected):
    assert find(text) == expected


def test_a_deleted_service_leads_to_the_audit_record(pages):
    gone = fleet.service(deletionPolicy="SnapshotAndDelete")
    pages.put(catalog.to_manifest(gone))
    store.remove(Service, [gone.uid])
    client = pages.client("support")
    assert f"/audit/?q={gone.uid}" in client.get("/search/", {"q": gone.uid}).text
    assert "The service is gone" in client.get("/audit/", {"q": gone.uid}).text


def test_the_id_on_an_error_page_is_that_of_its_audit_row(pages):
    refused = pages.client("viewer").get("/p/acme-shop/create/")
    assert AuditEvent.objects.get(outcome="refused").request_id == refused["X-Request-ID"]
    assert refused["X-Request-ID"] in refused.text
