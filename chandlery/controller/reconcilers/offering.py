"""Gives a project one ServiceOffering for each plan that it can use, and no others."""

from chandlery.adapters.kube.builtin import NAMESPACE
from chandlery.contract.kinds import ServiceOffering
from chandlery.contract.kinds.offering import OfferingSpec
from chandlery.contract.kinds.plan import READY
from chandlery.contract.meta import Metadata
from chandlery.contract.names import MANAGER, Label, is_dns_label
from chandlery.contract.reasons import Reason
from chandlery.contract.rules.offerings import published_offering_status
from chandlery.controller.cache import ObjectKey
from chandlery.controller.catalog_snapshot import load_catalog
from chandlery.controller.context import REQUEUE_SLOW, ControllerContext
from chandlery.controller.freezes import list_freezes

PROJECT_SELECTOR = f"{Label.PROJECT}=true"


def reconcile(context: ControllerContext, key: ObjectKey) -> float | None:
    store, namespace, catalog = context.store, key.name, load_catalog(context)
    projects = store.caches[NAMESPACE].get_group(key)
    if all("deletionTimestamp" in project["metadata"] for project in projects):
        return None
    existing = {offering.name: offering for offering in store.list_by_key(ServiceOffering, key)}
    for plan in catalog.plans.values():
        if (status := published_offering_status(plan, namespace, catalog)) is None:
            continue
        offering = existing.pop(plan.name, None) or store.create(
            _build_offering(namespace, plan.name, plan.spec.class_ref.name)
        )
        status.change_freezes = list_freezes(store, namespace) or None
        status.conditions = offering.status.conditions
        message = "This project can use the plan."
        status.set_condition(READY, True, Reason.READY, message, offering.metadata.generation)
        store.save_status(offering, status)
    for withdrawn in existing.values():
        store.delete_if_exists(withdrawn.API, withdrawn.name, namespace)
    return REQUEUE_SLOW


def _build_offering(namespace: str, name: str, class_name: str) -> ServiceOffering:
    labels: dict[str, str] = {Label.MANAGED_BY: MANAGER}
    if is_dns_label(class_name):
        labels[Label.CLASS] = class_name
    return ServiceOffering(
        metadata=Metadata(name=name, namespace=namespace, labels=labels), spec=OfferingSpec()
    )
