"""Turns what a workload observed into the `Observation` that reconcilers read."""

from chandlery.contract.kinds.service_status import (
    Address,
    EndpointTls,
    ProbeResult,
    ServiceEndpoint,
)
from chandlery.controller import passwords
from chandlery.controller.planes.interface import Observation
from chandlery.controller.planes.kubernetes.instance_spec import InstanceSpec
from chandlery.controller.planes.kubernetes.workload import ObservedState, Workload


def build_observation(workload: Workload, site: InstanceSpec, sight: ObservedState) -> Observation:
    engine, shape = site.engine, site.configuration
    own = [
        passwords.read_credential(engine.secrets, each.role, each.username)
        for each in site.logins
        if each.role in workload.roles
    ]
    for each in own:
        each.default_endpoint = workload.default_endpoint(site, each.role)
    credentials = own + passwords.list_added_logins(engine.secrets)
    for each in credentials:
        each.username = workload.client_username(site, each.username)
    primaries = [each.name for each in sight.members if each.ready and each.role == "primary"]
    details = {
        "database": shape.parameters.get("database"),
        "readyInstances": str(sum(each.ready for each in sight.members)),
        "engineUID": shape.data_id or engine.id.uid,
        "hibernated": str(shape.hibernated).lower(),
        "storageClass": shape.storage_class,
        "currentPrimary": next(iter(primaries), None),
        "version": site.release if sight.serving and not sight.pending_message else None,
    }
    return Observation(
        list(sight.members),
        [_build_endpoint(workload, site, *each, sight.serving) for each in sight.endpoints.items()],
        credentials,
        {key: value for key, value in details.items() if value} | dict(sight.details),
        serving=sight.serving,
        pending_message=sight.failure or sight.pending_message,
        at_connection_limit=sight.at_connection_limit,
        unlogged_tables=sight.unlogged_tables,
    )


def _build_endpoint(
    workload: Workload, site: InstanceSpec, name: str, address: Address, serving: bool
) -> ServiceEndpoint:
    inner, project = address.host.endswith(site.service_host("")), site.engine.id.namespace
    found = "Its pods pass their readiness probes." if serving else "No pod is ready."
    authority = site.engine.secrets["ca.crt"]
    return ServiceEndpoint(
        name=name,
        addresses=[address],
        reachable_from=f"pods in {project}" if inner else "outside the cluster",
        tls=EndpointTls(
            negotiation="direct" if name == "gateway" else workload.tls_negotiation,
            ca_certificate=authority,
        ),
        verification="Reported" if serving else "Unverified",
        last_probe=ProbeResult(message=found),
    )
