from adapters.kube.builtin import NAMESPACE, labels_of
from contract.kinds import ChangeFreeze
from contract.kinds.change_freeze import FreezePeriod
from contract.meta import utc_now
from contract.names import Label
from contract.rules.freezes import covering
from runtime.cache import Key
from runtime.store import Store


def freezes_in(store: Store, namespace: str) -> list[FreezePeriod]:
    """Returns the current and future change freezes that cover a project."""
    projects = store.caches[NAMESPACE].group(Key("", namespace))
    organization = labels_of(projects[-1]).get(Label.ORGANIZATION) if projects else None
    return covering(store.shared(ChangeFreeze).values(), organization, utc_now())
