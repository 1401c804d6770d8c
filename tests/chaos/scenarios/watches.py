"""The mirror's and the controller's watches fail, and the cluster changes meanwhile."""

from contextlib import ExitStack, contextmanager
from functools import partial

from tests.chaos import evidence
from tests.chaos.checks import mirror_differences
from tests.chaos.patience import until, until_none
from tests.chaos.relay import Relay
from tests.chaos.scenarios.kills import other_cpu
from tests.helpers import manifests

_KUBECONFIGS = {"mirror": "console.kubeconfig", "controller": "controller.kubeconfig"}
PLURALS = {"managedservices", "serviceoperations"}


@contextmanager
def relayed(world, program):
    """Both read their kubeconfig when they start."""
    file = world.stack.home / _KUBECONFIGS[program]
    direct = file.read_text()
    with Relay(world.admin) as relay:
        file.write_text(direct.replace(world.admin.api.configuration.host, relay.url))
        try:
            world.restart(program)
            until(f"the {program}'s watches", lambda: relay.watched >= PLURALS)
        finally:
            file.write_text(direct)
        yield relay
        world.restart(program)


def _differences(world):
    return mirror_differences(evidence.mirrored(world.stack), evidence.live(world.admin))


def await_mirror(world):
    until_none("the mirror to equal the cluster", partial(_differences, world))


def _unplaced(world, name):
    return world.create(manifests.service(name, placement=manifests.NOWHERE))


def _scenario(spoil, world, judge):
    """Unseen, a service goes, another is replaced, a request is approved and one is withdrawn."""
    [subject] = world.standing("HA")
    with ExitStack() as stack:
        relays = [stack.enter_context(relayed(world, each)) for each in _KUBECONFIGS]
        gone, replaced = (_unplaced(world, manifests.unique(each)) for each in ("gone", "again"))
        approved = world.request(subject, "Resize", cpu=other_cpu(world, subject))
        withdrawn = world.request(subject, "Scale", instances=5)
        for each in (approved, withdrawn):
            world.reaches(each, "AwaitingApproval")
        await_mirror(world)
        with spoil(relays):
            for each in (gone, replaced):
                world.destroy(each)
            namesake = _unplaced(world, replaced["metadata"]["name"])
            world.mark(world.provider, approved, manifests.APPROVED)
            world.mark(world.tenant, withdrawn, manifests.CANCEL)
        world.reaches(approved, "Succeeded")
        world.reaches(withdrawn, "Cancelled")
        world.reaches(namesake, "Pending", "Rejected")
        # Before the restart that ends the relay, which would mend anything.
        await_mirror(world)
        world.destroy(namesake)


@contextmanager
def _blind(relays):
    with ExitStack() as stack:
        for relay in relays:
            stack.enter_context(relay.blind())
        yield


@contextmanager
def _dropped(relays):
    """In the middle of an event."""
    with _blind(relays):
        yield
    for relay in relays:
        relay.drop(cleanly=False)


@contextmanager
def _expired(relays):
    with _blind(relays):
        yield
        for relay in relays:
            relay.expire(PLURALS)
    for relay in relays:
        relay.drop(cleanly=True)
    until("410 Gone", lambda: all(relay.expired >= PLURALS for relay in relays))


expire = partial(_scenario, _expired)

SCENARIOS = {"drop-watches": partial(_scenario, _dropped), "expire-watches": expire}
