"""Names a Secret in a service's `status.binding`, where servicebinding.io controllers look."""

from chandlery.contract.kinds import ManagedService, ServiceBinding
from chandlery.contract.meta import NameRef
from chandlery.contract.rules.logins import default_secret_name
from chandlery.controller.cache import ObjectKey
from chandlery.controller.context import ControllerContext


def reconcile(context: ControllerContext, service: ManagedService) -> None:
    if service.deleting:
        return
    bindings = context.store.list_by_key(ServiceBinding, ObjectKey.for_object(service))
    name = default_secret_name(service, bindings)
    wanted = NameRef(name=name) if name else None
    if service.status.binding != wanted:
        service.status.binding = wanted
        context.store.save_status(service, service.status)
