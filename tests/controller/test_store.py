import gc
import weakref

from chandlery.contract.kinds import BrokerPlan
from chandlery.controller.cache import ObjectCache
from chandlery.controller.store import ResourceStore
from tests.helpers.broker_manifests import broker, catalog_manifests


def test_a_parsed_object_is_cached_until_it_is_removed():
    cache = ObjectCache(lambda key: None)
    store = ResourceStore(None, {BrokerPlan.API: cache})
    _, plan = catalog_manifests(broker("courier", "acme-shop"), plans=["small"])
    cache.put([plan])
    parsed = weakref.ref(*store.get_all_readonly(BrokerPlan, "acme-shop").values())
    assert store.get_all_readonly(BrokerPlan, "globex-web") == {}
    assert next(iter(store.get_all_readonly(BrokerPlan, "acme-shop").values())) is parsed()
    cache.remove(plan)
    assert store.get_all_readonly(BrokerPlan, "acme-shop") == {}
    gc.collect()
    assert parsed() is None
