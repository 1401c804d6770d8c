"""Names a Secret in a service's `status.binding`, where servicebinding.io controllers look."""

from chandlery.contract.kinds import ServiceBinding
from chandlery.contract.meta import NameRef
from chandlery.contract.rules.logins import default_secret_name
from chandlery.controller.cache import ObjectKey
from chandlery.controller.context import ControllerContext


def reconcile(context: ControllerContext, key: ObjectKey) -> None:
    service = context.store.get_service(key)
    if service is None or service.deleting or not context.is_responsible_for(service):
        return
    name = default_secret_name(service, context.store.list_by_key(ServiceBinding, key))
    wanted = NameRef(name=name) if name else None
    if service.status.binding != wanted:
        service.status.binding = wanted
        context.store.save_status(service, service.status)
