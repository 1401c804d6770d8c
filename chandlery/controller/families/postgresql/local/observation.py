"""What was seen of an engine, as the reconcilers take it."""

from chandlery.contract.kinds.service_status import Endpoint, Member
from chandlery.controller.families.postgresql import credentials
from chandlery.controller.families.postgresql.blueprint import READ_WRITE
from chandlery.controller.families.postgresql.local import members, pooler, sql
from chandlery.controller.families.postgresql.local.layout import Layout
from chandlery.controller.planes.interface import Observation


def of(
    layout: Layout, primary: sql.Primary | None, seen: list[Member], missing: str
) -> Observation:
    facts = layout.status_details(seen)
    if primary:
        leader = next((m.name for m in seen if m.ready and m.role == members.PRIMARY), "")
        facts |= {"currentPrimary": leader, "version": primary.version}
    endpoints = [_endpoint(layout, name, primary) for name in layout.endpoint_names]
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


def _endpoint(layout: Layout, name: str, primary: sql.Primary | None) -> Endpoint:
    port = layout.port(name)
    if name == READ_WRITE:
        verified = primary is not None
    else:
        verified = (pooler.answers if name in pooler.BEHIND else sql.answers)(layout, port)
    return layout.build_endpoint(name, [port], "postgres", verified)
