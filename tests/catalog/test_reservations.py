from catalog.queries import count_reservations, load_catalog
from chandlery.core.accounts.models import Project
from tests.helpers import catalog, fleet


def test_a_waiting_service_that_has_been_placed_meanwhile_counts_once(pages):
    pages.put(catalog.to_manifest(fleet.service("orders")))
    waiting = {("acme-shop", name): "postgresql-production" for name in ("orders", "carts")}
    project = Project.objects.get(namespace="acme-shop")
    assert count_reservations(project, load_catalog(), waiting).in_organization == 2
