import gc
import weakref

from contract.kinds import BrokerPlan
from runtime.cache import Cache
from runtime.store import Store
from tests.support.listed_brokers import broker, listed


def test_what_was_parsed_is_shared_until_its_object_goes():
    cache = Cache(lambda key: None)
    store = Store(None, {BrokerPlan.API: cache})
    _, plan = listed(broker("courier", "acme-shop"), plans=["small"])
    cache.put([plan])
    parsed = weakref.ref(*store.shared(BrokerPlan, "acme-shop").values())
    assert store.shared(BrokerPlan, "globex-web") == {}
    assert next(iter(store.shared(BrokerPlan, "acme-shop").values())) is parsed()
    cache.remove(plan)
    assert store.shared(BrokerPlan, "acme-shop") == {}
    gc.collect()
    assert parsed() is None
