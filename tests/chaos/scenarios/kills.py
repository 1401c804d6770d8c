"""SIGKILL, at a seeded moment while an operation is asked for, approved and run."""

import json
import time
from base64 import b64encode
from contextlib import contextmanager
from functools import partial

import psutil
import urllib3

from chandlery.adapters.etcd import Etcd
from chandlery.adapters.home import Home
from tests.chaos.patience import require, until
from tests.chaos.tiers import POSTGRESQL
from tests.helpers import manifests

_PROVIDERS = 2


def other_cpu(world, subject):
    """A `Resize` to it needs approval, but for Dev, and restarts nothing."""
    now = world.status(subject.service)["effectiveConfiguration"]["cpu"]
    return "1500m" if now == "1250m" else "1250m"


@contextmanager
def _work_under_way(world, subject):
    reason, parameters = manifests.unique("reason"), {"cpu": other_cpu(world, subject)}
    resize = world.create(
        manifests.operation(
            subject.service, "Resize", {manifests.REASON: reason}, parameters=parameters
        )
    )
    rotation = world.request(subject, "RotateCredentials")
    time.sleep(world.random.uniform(0, 1))
    yield
    until("the API server", world.admin.is_ready)
    world.reaches(resize, "AwaitingApproval")
    until(
        "each provider's mail",
        lambda: sum(reason in each for each in world.stack.mail()) >= _PROVIDERS,
    )
    world.recovers(subject)
    # Either may be refused for the moment that it met. It must end.
    world.finish(resize)
    world.finish(rotation)


def _program(name, world, judge):
    with _work_under_way(world, world.standing(*POSTGRESQL)[-1]):
        world.kill_program(name)


def _everything(world, judge):
    _, production, ha = world.standing(*POSTGRESQL)
    # A replica may be back first.
    production.excuses += 1
    with _work_under_way(world, ha):
        world.kill(*(each.pid for each in world.processes()))
        world.stack.process.wait()
        world.start()


def _primary(world, subject):
    ordinal = world.status(subject.service)["topology"]["primary"].rpartition("-")[2]
    return f"member-{ordinal}"


def _wrapper(world, subject, part):
    return psutil.Process(world.pid_of(f"{subject.folder.name}.{part}"))


def _postgres(world, subject, member):
    postmaster = int((subject.folder / member / "data/postmaster.pid").read_text().split()[0])
    return [postmaster, *(each.pid for each in psutil.Process(postmaster).children())]


def _postmaster(world, subject, member):
    return _postgres(world, subject, member)[:1]


def _patroni(world, subject, member):
    return [each.pid for each in _wrapper(world, subject, member).children()]


def _whole_member(world, subject, member):
    wrapper = _wrapper(world, subject, member).pid
    return [wrapper, *_patroni(world, subject, member), *_postgres(world, subject, member)]


def _kill_in_primary(world, subject, victims):
    subject.excuses += subject.tier == "Production"
    world.kill(*victims(world, subject, _primary(world, subject)))


def _await_notice(world, subject, term):
    until(f"{subject.name} to serve again", lambda: subject.client.rows[-1].term != term)


def _of_primaries(victims, world, judge):
    terms = {each: each.client.rows[-1].term for each in world.standing(*POSTGRESQL)}
    time.sleep(world.random.uniform(0, 2))
    for subject in terms:
        _kill_in_primary(world, subject, victims)
    for subject, term in terms.items():
        _await_notice(world, subject, term)


def _await_arming(subject):
    """From Patroni's own record: the service's status may be older than the last fault."""
    api = json.loads((subject.folder / "config/member-1.yml").read_text())["restapi"]["listen"]

    def armed():
        members = urllib3.request("GET", f"http://{api}/cluster").json()["members"]
        heirs = [each["role"] for each in members if each["state"] == "streaming"]
        return len(heirs) == len(members) - 1 and (subject.tier != "HA" or "sync_standby" in heirs)

    until(f"{subject.name} to arm its failover", armed)


def _for_good(victims, world, judge, tiers=("Production", "HA"), also=()):
    """The member stays down until another has taken over, and the controller cannot help."""
    terms = {each: each.client.rows[-1].term for each in world.standing(*tiers)}
    for subject in terms:
        _await_arming(subject)
    # Without its lock a member cannot start, as on a machine that is lost.
    locks = [each.folder / _primary(world, each) / "lock" for each in terms]
    time.sleep(world.random.uniform(0, 2))
    psutil.Process(controller := world.pid_of("controller")).suspend()
    try:
        for subject, lock in zip(terms, locks, strict=True):
            lock.chmod(0)
            _kill_in_primary(world, subject, victims)
        for program in also:
            world.kill_program(program)
        for subject, term in terms.items():
            _await_notice(world, subject, term)
    finally:
        world.kill(controller)
    for subject, lock in zip(terms, locks, strict=True):
        world.reaches(subject.service, "Degraded")
        lock.chmod(0o600)


def _keep_away(world, subject, member):
    """Returns what lets it start again."""
    (lock := subject.folder / member / "lock").chmod(0)
    world.kill(*_whole_member(world, subject, member))
    return partial(lock.chmod, 0o600)


def _forget_synchronous_replica(world, subject, primary):
    """As Patroni does for some seconds after a primary has restarted."""
    leader = primary.replace("member", subject.name)
    entry = {"key": f"/patroni/{subject.uid}/sync", "value": json.dumps({"leader": leader})}
    body = {key: b64encode(each.encode()).decode() for key, each in entry.items()}
    etcd = Etcd(Home(world.stack.home), "patroni-etcd")
    require(
        etcd._request_succeeds("POST", "/v3/kv/put", body), "Patroni's record could not be changed."
    )


def _with_no_heir(world, judge):
    """Nobody may take over unasked. A `Failover` must pass over the replica that lacks rows."""
    [subject] = world.standing("HA")
    _await_arming(subject)
    primary = _primary(world, subject)
    behind = "member-2" if primary == "member-1" else "member-1"
    readmit_replica = _keep_away(world, subject, behind)
    for _ in range(10):
        world.await_writes(subject)
    readmit_primary = _keep_away(world, subject, primary)
    readmit_replica()
    _forget_synchronous_replica(world, subject, primary)

    def states():
        return [each["state"] for each in world.status(subject.service)["topology"]["members"]]

    until("both replicas to run", lambda: states().count("connecting") == 2)
    world.run(subject, "Failover")
    readmit_primary()


def _doors(world, judge):
    """A door that came back must also follow the next switchover."""
    subjects = world.standing(*POSTGRESQL)
    for subject in subjects:
        world.kill_program(f"{subject.folder.name}.proxy")
    world.run(subjects[-1], "Switchover")


lose_patroni = partial(_for_good, _patroni)

SCENARIOS = {
    **{
        f"kill-{name}": partial(_program, name)
        for name in ("web", "mirror", "worker", "valkey", "etcd")
    },
    "kill-api-server": partial(_program, "kube-apiserver"),
    "kill-controller": partial(_program, "controller"),
    "kill-patronis-etcd": partial(_program, "patroni-etcd"),
    "kill-nginx": _doors,
    "kill-primary": partial(_of_primaries, _postmaster),
    "kill-patroni": partial(_of_primaries, _patroni),
    "lose-primary": partial(_for_good, _whole_member),
    "lose-patroni": lose_patroni,
    "lose-primary-unarmed": _with_no_heir,
    "kill-everything": _everything,
}
