"""The mirror's and the controller's watches fail, and the cluster changes meanwhile."""

from contextlib import ExitStack, contextmanager
from functools import partial

from tests.chaos import evidence
from tests.chaos.checks import mirror_differences
from tests.chaos.relay import Relay
from tests.chaos.scenarios.kills import other_cpu
from tests.chaos.waiting import wait_for, wait_for_no_problems
from tests.helpers import manifests

_KUBECONFIGS = {"mirror": "console.kubeconfig", "controller": "controller.kubeconfig"}
PLURALS = {"managedservices", "serviceoperations"}


@contextmanager
def relayed(env, program):
    """Restarts a program behind a relay, since it reads its kubeconfig only at startup."""
    file = env.stack.home / _KUBECONFIGS[program]
    direct = file.read_text()
    with Relay(env.admin) as relay:
        file.write_text(direct.replace(env.admin.api.configuration.host, relay.url))
        try:
            env.restart(program)
            wait_for(f"the {program}'s watches", lambda: relay.watched >= PLURALS)
        finally:
            file.write_text(direct)
        yield relay
        env.restart(program)


def _differences(env):
    return mirror_differences(
        evidence.mirrored_objects(env.stack), evidence.live_objects(env.admin)
    )


def await_mirror(env):
    wait_for_no_problems("the mirror to equal the cluster", partial(_differences, env))


def _unplaced(env, name):
    return env.create(manifests.service(name, placement=manifests.UNPLACEABLE))


def _scenario(fault, env, verifier):
    """Deletes and replaces services, and approves and cancels requests, while watches fail."""
    [subject] = env.shared_services("HA")
    with ExitStack() as stack:
        relays = [stack.enter_context(relayed(env, program)) for program in _KUBECONFIGS]
        gone, replaced = (_unplaced(env, manifests.unique(prefix)) for prefix in ("gone", "again"))
        approved = env.request(subject, "Resize", cpu=other_cpu(env, subject))
        withdrawn = env.request(subject, "Scale", instances=5)
        for operation in (approved, withdrawn):
            env.await_phase(operation, "AwaitingApproval")
        await_mirror(env)
        with fault(relays):
            for service in (gone, replaced):
                env.destroy(service)
            namesake = _unplaced(env, replaced["metadata"]["name"])
            env.annotate(env.provider, approved, manifests.APPROVED)
            env.annotate(env.tenant, withdrawn, manifests.CANCEL)
        env.await_phase(approved, "Succeeded")
        env.await_phase(withdrawn, "Cancelled")
        env.await_phase(namesake, "Pending", "Rejected")
        # Check before the relay ends: that restart would repair any difference.
        await_mirror(env)
        env.destroy(namesake)


@contextmanager
def _discarding_events(relays):
    with ExitStack() as stack:
        for relay in relays:
            stack.enter_context(relay.discarding_events())
        yield


@contextmanager
def _dropped(relays):
    """Drops the connections in the middle of an event."""
    with _discarding_events(relays):
        yield
    for relay in relays:
        relay.drop(cleanly=False)


@contextmanager
def _expired(relays):
    with _discarding_events(relays):
        yield
        for relay in relays:
            relay.expire(PLURALS)
    for relay in relays:
        relay.drop(cleanly=True)
    wait_for("410 Gone", lambda: all(relay.expired >= PLURALS for relay in relays))


expire = partial(_scenario, _expired)

SCENARIOS = {"drop-watches": partial(_scenario, _dropped), "expire-watches": expire}
