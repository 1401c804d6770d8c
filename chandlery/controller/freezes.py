"""Looks up change freezes in the caches."""

from chandlery.adapters.kube.builtin import NAMESPACE, get_labels
from chandlery.contract.kinds import ChangeFreeze
from chandlery.contract.kinds.change_freeze import ChangeFreezePeriod
from chandlery.contract.meta import utc_now
from chandlery.contract.names import Label
from chandlery.contract.rules.freezes import freezes_for_organization
from chandlery.controller.cache import ObjectKey
from chandlery.controller.store import ResourceStore


def list_freezes(store: ResourceStore, namespace: str) -> list[ChangeFreezePeriod]:
    """Returns the current and future change freezes that cover a project."""
    projects = store.caches[NAMESPACE].get_group(ObjectKey("", namespace))
    organization = get_labels(projects[-1]).get(Label.ORGANIZATION) if projects else None
    return freezes_for_organization(
        store.get_all_readonly(ChangeFreeze).values(), organization, utc_now()
    )
