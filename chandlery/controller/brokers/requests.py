"""Builds the Open Service Broker request for each stage of a call."""

from chandlery.adapters.kube.builtin import NAMESPACE
from chandlery.adapters.open_service_broker import BrokerRequest
from chandlery.contract.kinds import ManagedService, ServiceBinding
from chandlery.contract.kinds.brokered import (
    BrokerAction,
    BrokerCall,
    BrokerCallStage,
    BrokeredConfiguration,
    BrokeredInstance,
)
from chandlery.contract.meta import Json
from chandlery.contract.names import SYSTEM_NAMESPACE
from chandlery.controller.context import ControllerContext

_ASYNC = {"accepts_incomplete": "true"}


def build_instance_request(
    context: ControllerContext, service: ManagedService, call: BrokerCall
) -> BrokerRequest:
    instance = _get_instance(service)
    path, requester = f"/v2/service_instances/{instance.id}", call.requested_by
    if request := _build_common_request(path, instance, call):
        return request
    cluster = _namespace_uid(context, SYSTEM_NAMESPACE)
    project = _namespace_uid(context, service.namespace)
    body: Json = {
        **_service_and_plan_ids(instance),
        "context": _platform_context(service, cluster) | {"instance_name": service.name},
    }
    if call.action is BrokerAction.PROVISION:
        body |= {"organization_guid": cluster, "space_guid": project}
        body |= _parameters_field(instance.terms.parameters)
        body |= _maintenance_info_field(instance.terms)
        return BrokerRequest("PUT", path, _ASYNC, body, requester)
    before, after = instance.terms, instance.pending
    assert after is not None
    body["previous_values"] = {"plan_id": body.pop("plan_id")} | _maintenance_info_field(before)
    if plan_changed := after.plan.external_id != before.plan.external_id:
        body["plan_id"] = after.plan.external_id
    if plan_changed or after.version != before.version:
        body |= _maintenance_info_field(after)
    body |= _parameters_field(instance.pending_parameters)
    return BrokerRequest("PATCH", path, _ASYNC, body, requester)


def build_binding_request(
    context: ControllerContext, service: ManagedService, binding: ServiceBinding, call: BrokerCall
) -> BrokerRequest:
    instance, record = _get_instance(service), binding.status.brokered
    assert record is not None
    path = f"/v2/service_instances/{instance.id}/service_bindings/{record.id}"
    if request := _build_common_request(path, instance, call):
        return request
    body = {
        **_service_and_plan_ids(instance),
        "context": _platform_context(service, _namespace_uid(context, SYSTEM_NAMESPACE)),
        "bind_resource": {"app_guid": _namespace_uid(context, service.namespace)},
        **_parameters_field(binding.spec.parameters),
    }
    return BrokerRequest("PUT", path, _ASYNC, body, call.requested_by)


def _build_common_request(
    path: str, instance: BrokeredInstance, call: BrokerCall
) -> BrokerRequest | None:
    """Builds the poll, fetch and delete requests, which instances and bindings share."""
    ids, requester = _service_and_plan_ids(instance), call.requested_by
    if call.stage is BrokerCallStage.POLLING:
        query = {**ids, "operation": call.operation}
        return BrokerRequest("GET", f"{path}/last_operation", query, None, requester)
    if call.stage is BrokerCallStage.FETCHING:
        return BrokerRequest("GET", path, ids, None, requester)
    if call.action in (BrokerAction.DEPROVISION, BrokerAction.UNBIND):
        return BrokerRequest("DELETE", path, ids | _ASYNC, None, requester)
    return None


def _get_instance(service: ManagedService) -> BrokeredInstance:
    assert service.status.brokered is not None
    return service.status.brokered


def _service_and_plan_ids(instance: BrokeredInstance) -> dict[str, str]:
    return {"service_id": instance.class_.external_id, "plan_id": instance.terms.plan.external_id}


def _namespace_uid(context: ControllerContext, namespace: str) -> str:
    return str(context.store.cluster.get(NAMESPACE, namespace)["metadata"]["uid"])


def _platform_context(service: ManagedService, cluster: str) -> Json:
    return {"platform": "kubernetes", "namespace": service.namespace, "clusterid": cluster}


def _parameters_field(parameters: Json | None) -> Json:
    return {"parameters": parameters} if parameters else {}


def _maintenance_info_field(terms: BrokeredConfiguration) -> Json:
    return {"maintenance_info": {"version": terms.version}} if terms.version else {}
