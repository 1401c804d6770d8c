"""Reads the provider's catalog from the caches."""

from chandlery.contract import kinds
from chandlery.contract.rules.placement import CatalogSnapshot
from chandlery.controller.context import ControllerContext


def load_catalog(context: ControllerContext) -> CatalogSnapshot:
    """Loads the catalog with only this controller's plane, since it can place on no other."""
    store = context.store
    plane = store.get_all_readonly(kinds.ServiceDataPlane).get(context.plane.name)
    connectivity = frozenset(store.get_all_readonly(kinds.ConnectivityClass))
    return CatalogSnapshot(
        store.get_all_readonly(kinds.ManagedServiceClass),
        store.get_all_readonly(kinds.ManagedServicePlan),
        connectivity,
        [plane] if plane else [],
    )
