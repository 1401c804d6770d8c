"""Probes an engine's endpoints, and builds the `Observation` that the reconcilers use."""

from chandlery.contract.kinds.service_status import Member, ServiceEndpoint
from chandlery.controller.families.postgresql import credentials
from chandlery.controller.families.postgresql.blueprint import READ_WRITE
from chandlery.controller.families.postgresql.local import members, pooler, sql
from chandlery.controller.families.postgresql.local.layout import PostgresqlLayout
from chandlery.controller.planes.interface import Observation


def build_observation(
    layout: PostgresqlLayout, primary: sql.PrimaryState | None, states: list[Member], pending: str
) -> Observation:
    details = layout.engine.status_details(states)
    if primary:
        leader = next((m.name for m in states if m.ready and m.role == members.PRIMARY), "")
        details |= {"currentPrimary": leader, "version": primary.version}
    endpoints = [_probe_endpoint(layout, name, primary) for name in layout.endpoint_names]
    unverified = [item.name for item in endpoints if item.verification != "Verified"]
    failing = primary and primary.archiving_fails
    return Observation(
        states,
        endpoints,
        credentials.tenant_logins(layout.engine),
        details,
        serving=primary is not None,
        at_connection_limit=primary is not None and primary.at_connection_limit,
        archive_problem="Changes are not reaching the archive." if failing else None,
        pending_message=pending
        or (f"Waiting for the endpoint {unverified[0]}." if unverified else ""),
    )


def _probe_endpoint(
    layout: PostgresqlLayout, name: str, primary: sql.PrimaryState | None
) -> ServiceEndpoint:
    port = layout.port(name)
    if name == READ_WRITE:
        verified = primary is not None
    elif name in pooler.UPSTREAM_ENDPOINTS:
        verified = pooler.is_reachable(layout, port)
    else:
        verified = sql.is_reachable(layout, port)
    return layout.build_endpoint(name, [port], "postgres", verified)
