from chandlery.contract.kinds.service_status import ServiceCondition
from chandlery.contract.names import Annotation
from tests.helpers import catalog, fleet


def test_the_plans_page_follows_a_service_that_is_being_moved(pages):
    service, client = fleet.service(), pages.client("provider")
    service.set_condition(ServiceCondition.CATALOG_PINNED, False, "CatalogRevisionChanged", "")
    service.metadata.annotations = {Annotation.ADOPT_CATALOG: "token"}
    pages.put(catalog.to_manifest(service))
    page, overview = client.get("/plans/postgresql-production/"), client.get("/plans/")
    assert ("Being moved." in page.text, page.context["poll"].interval_seconds) == (True, 1)

    service.set_condition(ServiceCondition.CATALOG_PINNED, True, "CatalogCurrent", "")
    service.metadata.annotations = {}
    pages.put(catalog.to_manifest(service))
    page, overview = (
        client.get(poll.url, headers={"HX-Request": "true", **poll.headers})
        for poll in (page.context["poll"], overview.context["poll"])
    )
    assert "No service is behind" in page.text
    assert overview.status_code == 200
