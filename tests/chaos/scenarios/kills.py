"""Sends SIGKILL at a seeded random time while an operation is requested, approved and run."""

import json
import time
from base64 import b64encode
from contextlib import contextmanager
from functools import partial

import psutil
import urllib3

from chandlery.adapters.home import Home
from chandlery.controller.families.postgresql.local.coordinator import Coordinator
from tests.chaos.tiers import POSTGRESQL
from tests.chaos.waiting import require, wait_for
from tests.helpers import manifests

_PROVIDERS = 2


def other_cpu(env, subject):
    """Returns another CPU size. That resize restarts nothing, and needs approval except on Dev."""
    now = env.status(subject.service)["effectiveConfiguration"]["cpu"]
    return "1500m" if now == "1250m" else "1250m"


@contextmanager
def _work_under_way(env, subject):
    reason, parameters = manifests.unique("reason"), {"cpu": other_cpu(env, subject)}
    resize = env.create(
        manifests.operation(
            subject.service, "Resize", {manifests.REASON: reason}, parameters=parameters
        )
    )
    rotation = env.request(subject, "RotateCredentials")
    time.sleep(env.random.uniform(0, 1))
    yield
    wait_for("the API server", env.admin.is_ready)
    env.await_phase(resize, "AwaitingApproval")
    wait_for(
        "each provider's mail",
        lambda: sum(reason in mail for mail in env.stack.mail()) >= _PROVIDERS,
    )
    env.await_recovery(subject)
    # The fault may get either one rejected, but both must end.
    env.finish(resize)
    env.finish(rotation)


def _kill_program(name, env, verifier):
    with _work_under_way(env, env.shared_services(*POSTGRESQL)[-1]):
        env.kill_program(name)


def _kill_everything(env, verifier):
    _, production, ha = env.shared_services(*POSTGRESQL)
    # A replica may be back first.
    production.allowed_losses += 1
    with _work_under_way(env, ha):
        env.kill(*(process.pid for process in env.processes()))
        env.stack.process.wait()
        env.start()


def _primary(env, subject):
    ordinal = env.status(subject.service)["topology"]["primary"].rpartition("-")[2]
    return f"member-{ordinal}"


def _wrapper(env, subject, part):
    return psutil.Process(env.pid_of(f"{subject.folder.name}.{part}"))


def _postgres_pids(env, subject, member):
    postmaster = int((subject.folder / member / "data/postmaster.pid").read_text().split()[0])
    return [postmaster, *(child.pid for child in psutil.Process(postmaster).children())]


def _postmaster_pids(env, subject, member):
    return _postgres_pids(env, subject, member)[:1]


def _patroni_pids(env, subject, member):
    return [child.pid for child in _wrapper(env, subject, member).children()]


def _member_pids(env, subject, member):
    wrapper = _wrapper(env, subject, member).pid
    return [wrapper, *_patroni_pids(env, subject, member), *_postgres_pids(env, subject, member)]


def _kill_in_primary(env, subject, victims):
    subject.allowed_losses += subject.tier == "Production"
    env.kill(*victims(env, subject, _primary(env, subject)))


def _await_new_term(env, subject, term):
    wait_for(f"{subject.name} to serve again", lambda: subject.client.rows[-1].term != term)


def _kill_primaries(victims, env, verifier):
    terms = {subject: subject.client.rows[-1].term for subject in env.shared_services(*POSTGRESQL)}
    time.sleep(env.random.uniform(0, 2))
    for subject in terms:
        _kill_in_primary(env, subject, victims)
    for subject, term in terms.items():
        _await_new_term(env, subject, term)


def _await_failover_ready(subject):
    """Waits until failover is possible. Asks Patroni, since the service's status may be stale."""
    api = json.loads((subject.folder / "config/member-1.yml").read_text())["restapi"]
    headers = urllib3.make_headers(
        basic_auth="{username}:{password}".format(**api["authentication"])
    )

    def armed():
        url = f"http://{api['listen']}/cluster"
        members = urllib3.request("GET", url, headers=headers).json()["members"]
        roles = [member["role"] for member in members if member["state"] == "streaming"]
        return len(roles) == len(members) - 1 and (subject.tier != "HA" or "sync_standby" in roles)

    wait_for(f"{subject.name} to arm its failover", armed)


def _lose_primaries(victims, env, verifier, tiers=("Production", "HA"), also=()):
    """The member stays down until another has taken over, and the controller cannot help."""
    terms = {subject: subject.client.rows[-1].term for subject in env.shared_services(*tiers)}
    for subject in terms:
        _await_failover_ready(subject)
    # Without its lock a member cannot start, as on a machine that is lost.
    locks = [subject.folder / _primary(env, subject) / "lock" for subject in terms]
    time.sleep(env.random.uniform(0, 2))
    psutil.Process(controller := env.pid_of("controller")).suspend()
    try:
        for subject, lock in zip(terms, locks, strict=True):
            lock.chmod(0)
            _kill_in_primary(env, subject, victims)
        for program in also:
            env.kill_program(program)
        for subject, term in terms.items():
            _await_new_term(env, subject, term)
    finally:
        env.kill(controller)
    for subject, lock in zip(terms, locks, strict=True):
        env.await_phase(subject.service, "Degraded")
        lock.chmod(0o600)


def _keep_down(env, subject, member):
    """Kills a member and keeps it down. Returns a function that lets it start again."""
    (lock := subject.folder / member / "lock").chmod(0)
    env.kill(*_member_pids(env, subject, member))
    return partial(lock.chmod, 0o600)


def _forget_synchronous_replica(env, subject, primary):
    """Clears the synchronous replica, as Patroni briefly does after a primary restarts."""
    leader = primary.replace("member", subject.name)
    entry = {"key": f"/patroni/{subject.uid}/sync", "value": json.dumps({"leader": leader})}
    body = {key: b64encode(text.encode()).decode() for key, text in entry.items()}
    etcd = Coordinator.for_home(Home(env.stack.home))
    require(etcd.call("kv/put", body), "Patroni's record could not be changed.")


def _lose_primary_without_candidate(env, verifier):
    """No replica may take over by itself. A `Failover` must skip the replica that lacks rows."""
    [subject] = env.shared_services("HA")
    _await_failover_ready(subject)
    primary = _primary(env, subject)
    behind = "member-2" if primary == "member-1" else "member-1"
    readmit_replica = _keep_down(env, subject, behind)
    for _ in range(10):
        env.await_writes(subject)
    readmit_primary = _keep_down(env, subject, primary)
    readmit_replica()
    _forget_synchronous_replica(env, subject, primary)

    def states():
        return [member["state"] for member in env.status(subject.service)["topology"]["members"]]

    wait_for("both replicas to run", lambda: states().count("connecting") == 2)
    env.run(subject, "Failover")
    readmit_primary()


def _kill_proxies(env, verifier):
    """Kills the proxies. A restarted proxy must also follow the next switchover."""
    subjects = env.shared_services(*POSTGRESQL)
    for subject in subjects:
        env.kill_program(f"{subject.folder.name}.proxy")
    env.run(subjects[-1], "Switchover")


lose_patroni = partial(_lose_primaries, _patroni_pids)

SCENARIOS = {
    **{
        f"kill-{name}": partial(_kill_program, name)
        for name in ("web", "mirror", "worker", "valkey", "etcd")
    },
    "kill-api-server": partial(_kill_program, "kube-apiserver"),
    "kill-controller": partial(_kill_program, "controller"),
    "kill-patronis-etcd": partial(_kill_program, "patroni-etcd"),
    "kill-nginx": _kill_proxies,
    "kill-primary": partial(_kill_primaries, _postmaster_pids),
    "kill-patroni": partial(_kill_primaries, _patroni_pids),
    "lose-primary": partial(_lose_primaries, _member_pids),
    "lose-patroni": lose_patroni,
    "lose-primary-unarmed": _lose_primary_without_candidate,
    "kill-everything": _kill_everything,
}
