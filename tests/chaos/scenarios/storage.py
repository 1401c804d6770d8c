"""A tenant writes past its booked storage, and tries to get around the block."""

from functools import partial

from chandlery.contract.kinds import ManagedServicePlan
from chandlery.contract.quantities import MIB
from tests.chaos.scenarios.crashes import keep_only
from tests.chaos.tiers import TIERS
from tests.chaos.waiting import require, wait_for
from tests.helpers import manifests
from tests.storage.tenants import TENANTS

_BOOKED_MIB, _MAX_OVERSHOOT_BYTES = 192, 512 * MIB


def await_access(env, subject, *accepted):
    def probe():
        block = env.status(subject.service).get("storageBlock", {})
        return block.get("access") in accepted and block

    return wait_for(f"{subject.name} to be {' or '.join(accepted)}", probe)


def _publish_small_plan(env, tier):
    """The standard plans start at 1 GiB, and the home may be in memory."""
    plan = env.admin.get(ManagedServicePlan.API, TIERS[tier].plan)
    plan["spec"]["capacity"] |= {"storage": f"{_BOOKED_MIB}Mi", "memory": "2Gi"}
    manifest = {key: plan[key] for key in ("apiVersion", "kind", "spec")}
    env.admin.create(manifest | {"metadata": {"name": (name := manifests.unique("small"))}})
    return name


def overfill(tier, env, verifier):
    [neighbour] = keep_only(env, verifier, "Dev")
    subject = env.create_service(tier, planRef={"name": _publish_small_plan(env, tier)})
    tenant, login = TENANTS[subject.service["spec"]["classRef"]["name"]], env.login(subject.binding)
    tenant.prepare(login)
    with tenant.writing(login):
        await_access(env, subject, "ReadOnly")
    env.kill_program("controller")
    with tenant.writing(login, evade=True):
        block = await_access(env, subject, "Locked" if tenant.can_evade else "ReadOnly")
        env.await_writes(neighbour)
    over = block["usedBytes"] - _BOOKED_MIB * MIB
    require(over < _MAX_OVERSHOOT_BYTES, f"The service grew {over // MIB} MiB past its storage.")
    require("storageBlock" not in env.status(neighbour.service), "The neighbour is blocked.")
    env.run(subject, "ExpandStorage", size="4Gi")
    env.await_phase(subject.service, "Ready")
    env.run(subject, "Backup")
    verifier.discard(subject)


SCENARIOS = {
    "storage-exceeded": partial(overfill, "Dev"),
    **{
        f"{tier}-storage-exceeded": partial(overfill, tier)
        for tier in ("mysql", "mariadb", "clickhouse")
    },
}
