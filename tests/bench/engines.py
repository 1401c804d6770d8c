"""Creating PostgreSQL and moving its primary, through Chandlery and with Patroni by hand."""

import threading
import time
from contextlib import contextmanager, suppress
from itertools import pairwise
from statistics import median

import psycopg

from chandlery.adapters.kube.builtin import SECRET, secret_values
from chandlery.adapters.kube.cluster import Cluster
from chandlery.contract.kinds import ServiceBinding
from tests.bench.approval import watch_until
from tests.bench.figures import Figure, seconds, settle, wait
from tests.bench.patroni_baseline import PatroniCluster, etcd
from tests.helpers import manifests
from tests.helpers.stack import Stack, temporary_folder

_PAUSE = 0.025
_AGAINST = "Patroni by hand"


class Service:
    """A service that a tenant creates and connects to. Leaving the context deletes it."""

    def __init__(self, stack, plan):
        self.stack, self.tenant = stack, stack.kubectl("tenant")
        self.cluster = Cluster(self.tenant.command[2])
        self.stored = manifests.service(manifests.unique("db"), plan)
        self.login = None

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.stack.kubectl("admin").destroy(self.stored)

    def create(self):
        self.stored = self.cluster.create(self.stored)
        binding = self.cluster.create(manifests.binding(self.stored))["metadata"]
        watch_until(self.cluster, ServiceBinding.API, binding, lambda status: "secretRef" in status)
        delivered = secret_values(self.cluster.get(SECRET, binding["name"], binding["namespace"]))
        ca = self.stack.folder / "ca.crt"
        ca.write_text(delivered["ca.crt"])
        self.login = {"conninfo": delivered["uri"], "sslrootcert": str(ca)}
        wait_for_query(self.login, "SELECT true")

    def switch_over(self):
        operation = self.tenant.create(manifests.operation(self.stored, "Switchover"))
        provider = self.stack.kubectl("provider")
        self.tenant.until_phase(operation, "AwaitingApproval")
        decision = {manifests.APPROVED: "true", manifests.DECIDED_BY: provider.subject}
        provider.annotate(operation, decision)
        self.tenant.until_phase(operation, "Succeeded")


def wait_for_query(login, query):
    def is_true():
        with suppress(psycopg.OperationalError), psycopg.connect(**login) as connection:
            return connection.execute(query).fetchone()[0]
        return False

    wait(is_true, 300, _PAUSE)


def start_by_hand(cluster, members):
    """Starts the primary, then all replicas together."""
    cluster.add_member()
    wait_for_query(cluster.login, "SELECT true")
    if members > 1:
        for _ in range(members - 1):
            cluster.add_member()
        # The copy that a replica starts from is streamed too, but replays nothing.
        streaming = "SELECT count(replay_lsn) FROM pg_stat_replication WHERE state = 'streaming'"
        wait_for_query(cluster.login, f"SELECT ({streaming}) = {members - 1}")


@contextmanager
def writing(login):
    """Commits a row every 25 ms, reconnecting as needed. Yields the times of the commits."""
    acknowledged, stop = [], threading.Event()

    def write():
        while not stop.wait(_PAUSE):
            with suppress(psycopg.Error), psycopg.connect(**login, autocommit=True) as connection:
                connection.execute("CREATE TABLE IF NOT EXISTS ticks (at timestamptz)")
                while not stop.is_set():
                    connection.execute("INSERT INTO ticks VALUES (now())")
                    acknowledged.append(time.perf_counter())
                    stop.wait(_PAUSE)

    writer = threading.Thread(target=write)
    writer.start()
    try:
        wait(lambda: acknowledged, 60)
        yield acknowledged
        ended = time.perf_counter()
        wait(lambda: acknowledged[-1] > ended, 60)
    finally:
        stop.set()
        writer.join()


def write_gap(side):
    settle()
    with writing(side.login) as acknowledged:
        side.switch_over()
    return max(later - earlier for earlier, later in pairwise(acknowledged))


@contextmanager
def both_sides(stack, etcd_address, plan, members):
    """Creates our service, then the baseline. Yields both, and how long each took."""
    with (
        temporary_folder() as folder,
        Service(stack, plan) as ours,
        PatroniCluster(folder, etcd_address) as theirs,
    ):
        settle()
        took = seconds(ours.create)
        settle()
        yield ours, theirs, (took, seconds(lambda: start_by_hand(theirs, members)))


def figure(what, pairs):
    ours, theirs = map(median, zip(*pairs, strict=True))
    return Figure(what, ours, "s", theirs, _AGAINST, 1.5)


def measure_engines(stack, etcd_address, runs):
    single, triple = [], []
    # The first is not counted: it starts the etcd that all services share.
    for _ in range(1 + runs):
        with both_sides(stack, etcd_address, "postgresql-development", 1) as (*_, took):
            single.append(took)
    for remaining in reversed(range(min(runs, 3))):
        with both_sides(stack, etcd_address, "postgresql-production", 3) as (ours, theirs, took):
            triple.append(took)
            if not remaining:
                theirs.until_all_stream()
                gaps = [(write_gap(ours), write_gap(theirs)) for _ in range(runs)]
    return [
        figure("Create, to first query: one member", single[1:]),
        figure("Create, to first query: three members", triple),
        figure("Write gap in a switchover", gaps),
    ]


def measure(runs):
    with temporary_folder() as folder, Stack(folder) as stack, etcd(folder) as etcd_address:
        return measure_engines(stack.start("--demo"), etcd_address, runs)
