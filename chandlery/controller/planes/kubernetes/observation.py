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


def build_observation(
    workload: Workload, instance: InstanceSpec, observed: ObservedState
) -> Observation:
    engine, configuration = instance.engine, instance.configuration
    builtin = [
        passwords.read_credential(engine.secrets, login.role, login.username)
        for login in instance.logins
        if login.role in workload.roles
    ]
    for credential in builtin:
        credential.default_endpoint = workload.default_endpoint(instance, credential.role)
    credentials = builtin + passwords.list_added_logins(engine.secrets)
    for credential in credentials:
        credential.username = workload.client_username(instance, credential.username)
    primaries = [
        member.name for member in observed.members if member.ready and member.role == "primary"
    ]
    details = engine.status_details(observed.members) | {
        "storageClass": configuration.storage_class,
        "currentPrimary": next(iter(primaries), None),
        "version": instance.release if observed.serving and not observed.pending_message else None,
    }
    return Observation(
        list(observed.members),
        [
            _build_endpoint(workload, instance, *endpoint, observed.serving)
            for endpoint in observed.endpoints.items()
        ],
        credentials,
        {key: value for key, value in details.items() if value} | dict(observed.details),
        serving=observed.serving,
        pending_message=observed.failure or observed.pending_message,
        at_connection_limit=observed.at_connection_limit,
        unlogged_tables=observed.unlogged_tables,
    )


def _build_endpoint(
    workload: Workload, instance: InstanceSpec, name: str, address: Address, serving: bool
) -> ServiceEndpoint:
    inner, project = address.host.endswith(instance.service_host("")), instance.engine.id.namespace
    message = "The service's pods pass their readiness probes." if serving else "No pod is ready."
    authority = instance.engine.secrets["ca.crt"]
    return ServiceEndpoint(
        name=name,
        addresses=[address],
        reachable_from=f"pods in {project}" if inner else "outside the cluster",
        tls=EndpointTls(
            negotiation="direct" if name == "gateway" else workload.tls_negotiation,
            ca_certificate=authority,
        ),
        verification="Reported" if serving else "Unverified",
        last_probe=ProbeResult(message=message),
    )
