"""Each page on which somebody decides names the unlogged tables, as text."""

import pytest
from django.utils.html import escape

from chandlery.contract.kinds.service_status import UnloggedTables
from tests.helpers import catalog, fleet

TABLES = UnloggedTables(names=['public."<b>cache</b>"'], count=3)
NAMED = escape('public."<b>cache</b>" and 2 more')


@pytest.mark.parametrize(
    ("who", "path"),
    [
        ("tenant", "/p/acme-shop/services/orders/operations/new/Switchover/"),
        ("tenant", "/p/acme-shop/services/orders/operations/new/Backup/"),
        ("tenant", "/p/acme-shop/services/orders/delete/"),
        ("provider", "/approvals/acme-shop/move/"),
    ],
)
def test_a_page_names_the_services_tables_only_if_it_has_any(pages, who, path):
    service = fleet.service()
    pages.put(catalog.to_manifest(service), fleet.request(service, name="move", type_="Switchover"))
    assert "unlogged tables" not in pages.client(who).get(path).text
    service.status.unlogged_tables = TABLES
    pages.put(catalog.to_manifest(service))
    assert NAMED in pages.client(who).get(path).text


def test_the_restore_of_a_deleted_service_names_its_backups_tables(pages):
    gone = fleet.service()
    backup = fleet.backup(gone)
    backup["status"]["recovery"]["unloggedTables"] = TABLES.to_json()
    pages.put(backup)
    assert NAMED in pages.client("tenant").get(f"/p/acme-shop/restore/{gone.uid}/").text
