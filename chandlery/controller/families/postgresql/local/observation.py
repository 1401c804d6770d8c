"""What was seen of an engine, as the reconcilers take it."""

from chandlery.contract.kinds.service_status import Member, ServiceEndpoint
from chandlery.controller.families.postgresql import credentials
from chandlery.controller.families.postgresql.blueprint import READ_WRITE
from chandlery.controller.families.postgresql.local import members, pooler, sql
from chandlery.controller.families.postgresql.local.layout import PostgresqlLayout
from chandlery.controller.planes.interface import Observation


def build_observation(
    layout: PostgresqlLayout, primary: sql.PrimaryState | None, seen: list[Member], missing: str
) -> Observation:
    facts = layout.engine.status_details(seen)
    if primary:
        leader = next((m.name for m in seen if m.ready and m.role == members.PRIMARY), "")
        facts |= {"currentPrimary": leader, "version": primary.version}
    endpoints = [_probe_endpoint(layout, name, primary) for name in layout.endpoint_names]
    silent = [each.name for each in endpoints if each.verification != "Verified"]
    failing = primary and primary.archiving_fails
    return Observation(
        seen,
        endpoints,
        credentials.tenant_logins(layout.engine),
        facts,
        serving=primary is not None,
        at_connection_limit=primary is not None and primary.at_connection_limit,
        archive_problem="Changes are not reaching the archive." if failing else None,
        pending_message=missing or (f"Waiting for the endpoint {silent[0]}." if silent else ""),
    )


def _probe_endpoint(
    layout: PostgresqlLayout, name: str, primary: sql.PrimaryState | None
) -> ServiceEndpoint:
    port = layout.port(name)
    if name == READ_WRITE:
        verified = primary is not None
    else:
        verified = (pooler.is_reachable if name in pooler.UPSTREAM_ENDPOINTS else sql.is_reachable)(
            layout, port
        )
    return layout.build_endpoint(name, [port], "postgres", verified)
