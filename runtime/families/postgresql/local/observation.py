"""What was seen of an engine, as the reconcilers take it."""

from contract.kinds.service_status import Address, Endpoint, EndpointTls, Member, Probe
from runtime.families.postgresql import credentials
from runtime.families.postgresql.blueprint import READ_WRITE
from runtime.families.postgresql.local import members, pooler, sql
from runtime.families.postgresql.local.layout import HOST, Layout
from runtime.planes.interface import Engine, Observation
from runtime.planes.local import REACHABLE_FROM


def details(engine: Engine, seen: list[Member]) -> dict[str, str]:
    return {
        "database": engine.configuration.parameters["database"],
        "readyInstances": str(sum(member.ready for member in seen)),
        "engineUID": engine.configuration.data_id or engine.id.uid,
        "hibernated": str(engine.configuration.hibernated).lower(),
    }


def of(
    layout: Layout, primary: sql.Primary | None, seen: list[Member], missing: str
) -> Observation:
    facts = details(layout.engine, seen)
    if primary:
        leader = next((m.name for m in seen if m.ready and m.role == members.PRIMARY), "")
        facts |= {"currentPrimary": leader, "version": primary.version}
    endpoints = [_endpoint(layout, name, primary) for name in layout.endpoints]
    silent = [each.name for each in endpoints if each.verification != "Verified"]
    failing = primary and primary.archiving_fails
    return Observation(
        seen,
        endpoints,
        credentials.tenant_logins(layout.engine),
        facts,
        serving=primary is not None,
        archive_problem="Changes are not reaching the archive." if failing else None,
        missing=missing or (f"Waiting for the endpoint {silent[0]}." if silent else ""),
    )


def _endpoint(layout: Layout, name: str, primary: sql.Primary | None) -> Endpoint:
    port = layout.port(name)
    if name == READ_WRITE:
        verified = primary is not None
    else:
        verified = (pooler.answers if name in pooler.BEHIND else sql.answers)(layout, port)
    found = "Connected, and verified its certificate." if verified else "It does not answer."
    return Endpoint(
        name=name,
        addresses=[Address(host=HOST, port=port)],
        reachable_from=REACHABLE_FROM,
        tls=EndpointTls(negotiation="postgres", ca_certificate=layout.engine.secrets["ca.crt"]),
        verification="Verified" if verified else "Unverified",
        last_probe=Probe(message=found),
    )
