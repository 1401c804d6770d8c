from chandlery.contract.kinds.service_status import UnloggedTables
from tests.helpers import catalog, fleet
from tests.helpers.rest import SHOP, ApiClient


def test_the_tables_that_a_final_backup_would_lack_are_named(pages):
    service = fleet.service(deletionPolicy="SnapshotAndDelete")
    service.status.unlogged_tables = UnloggedTables(names=["public.sessions"], count=1)
    pages.put(catalog.to_manifest(service))
    page = pages.client("tenant").get("/p/acme-shop/services/orders/delete/")
    assert "public.sessions" in page.text
    answer = ApiClient.of(pages, "tenant").get(f"{SHOP}/services/orders")
    assert "public.sessions" in answer["backupWarning"]
