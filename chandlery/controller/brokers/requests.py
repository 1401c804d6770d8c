"""What is sent to a broker at each stage of a call."""

from chandlery.adapters.kube.builtin import NAMESPACE
from chandlery.adapters.open_service_broker import Request
from chandlery.contract.kinds import ManagedService, ServiceBinding
from chandlery.contract.kinds.brokered import (
    BrokerAction,
    BrokerCall,
    BrokeredInstance,
    Stage,
    Terms,
)
from chandlery.contract.meta import Json
from chandlery.contract.names import SYSTEM_NAMESPACE
from chandlery.controller.context import Context

_ASYNC = {"accepts_incomplete": "true"}


def for_instance(context: Context, service: ManagedService, call: BrokerCall) -> Request:
    instance = _instance(service)
    path, who = f"/v2/service_instances/{instance.id}", call.requested_by
    if usual := _usual(path, instance, call):
        return usual
    cluster, project = _uid(context, SYSTEM_NAMESPACE), _uid(context, service.namespace)
    body: Json = {
        **_ids(instance),
        "context": _context(service, cluster) | {"instance_name": service.name},
    }
    if call.action is BrokerAction.PROVISION:
        body |= {"organization_guid": cluster, "space_guid": project}
        body |= _parameters(instance.terms.parameters) | _version(instance.terms)
        return Request("PUT", path, _ASYNC, body, who)
    before, after = instance.terms, instance.pending
    assert after is not None
    body["previous_values"] = {"plan_id": body.pop("plan_id")} | _version(before)
    if moves := after.plan.external_id != before.plan.external_id:
        body["plan_id"] = after.plan.external_id
    if moves or after.version != before.version:
        body |= _version(after)
    return Request("PATCH", path, _ASYNC, body | _parameters(instance.pending_parameters), who)


def for_binding(
    context: Context, service: ManagedService, binding: ServiceBinding, call: BrokerCall
) -> Request:
    instance, record = _instance(service), binding.status.brokered
    assert record is not None
    path = f"/v2/service_instances/{instance.id}/service_bindings/{record.id}"
    if usual := _usual(path, instance, call):
        return usual
    body = {
        **_ids(instance),
        "context": _context(service, _uid(context, SYSTEM_NAMESPACE)),
        "bind_resource": {"app_guid": _uid(context, service.namespace)},
        **_parameters(binding.spec.parameters),
    }
    return Request("PUT", path, _ASYNC, body, call.requested_by)


def _usual(path: str, instance: BrokeredInstance, call: BrokerCall) -> Request | None:
    """Those that are the same for an instance and a binding."""
    ids, who = _ids(instance), call.requested_by
    if call.stage is Stage.POLLING:
        query = {**ids, "operation": call.operation}
        return Request("GET", f"{path}/last_operation", query, None, who)
    if call.stage is Stage.FETCHING:
        return Request("GET", path, ids, None, who)
    if call.action in (BrokerAction.DEPROVISION, BrokerAction.UNBIND):
        return Request("DELETE", path, ids | _ASYNC, None, who)
    return None


def _instance(service: ManagedService) -> BrokeredInstance:
    assert service.status.brokered is not None
    return service.status.brokered


def _ids(instance: BrokeredInstance) -> dict[str, str]:
    return {"service_id": instance.class_.external_id, "plan_id": instance.terms.plan.external_id}


def _uid(context: Context, namespace: str) -> str:
    return str(context.store.cluster.get(NAMESPACE, namespace)["metadata"]["uid"])


def _context(service: ManagedService, cluster: str) -> Json:
    return {"platform": "kubernetes", "namespace": service.namespace, "clusterid": cluster}


def _parameters(parameters: Json | None) -> Json:
    return {"parameters": parameters} if parameters else {}


def _version(terms: Terms) -> Json:
    return {"maintenance_info": {"version": terms.version}} if terms.version else {}
