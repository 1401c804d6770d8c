from chandlery.adapters.kube.builtin import NAMESPACE, labels_of
from chandlery.contract.kinds import ChangeFreeze
from chandlery.contract.kinds.change_freeze import FreezePeriod
from chandlery.contract.meta import utc_now
from chandlery.contract.names import Label
from chandlery.contract.rules.freezes import covering
from chandlery.controller.cache import Key
from chandlery.controller.store import Store


def freezes_in(store: Store, namespace: str) -> list[FreezePeriod]:
    """Returns the current and future change freezes that cover a project."""
    projects = store.caches[NAMESPACE].get_group(Key("", namespace))
    organization = labels_of(projects[-1]).get(Label.ORGANIZATION) if projects else None
    return covering(store.get_all_readonly(ChangeFreeze).values(), organization, utc_now())
