import pytest
from hypothesis import given
from hypothesis import strategies as st

from chandlery.contract.errors import RefusedError
from chandlery.contract.kinds import ManagedService
from chandlery.contract.kinds.common import DeletionPolicy
from chandlery.contract.rules.service_specs import (
    effective_deletion_policy,
    resolve_spec,
    to_effective_configuration,
)
from chandlery.contract.rules.tiers import Tier, get_tier
from chandlery.controller.families.postgresql.blueprint import BLUEPRINT
from tests.helpers import catalog, manifests


def resolved(plan=None, **spec):
    service = ManagedService.parse(manifests.service("db", "postgresql-production", **spec))
    return to_effective_configuration(
        resolve_spec(service.spec, plan or catalog.plan().spec, BLUEPRINT)
    )


def problems(plan=None, **spec):
    with pytest.raises(RefusedError) as caught:
        resolved(plan, **spec)
    return {problem.field: problem.message for problem in caught.value.problems}


def test_the_plan_fills_in_what_is_left_out():
    assert resolved().to_json() == {
        "engineVersion": "17.10",
        "instances": 3,
        "cpu": "1",
        "memory": "2Gi",
        "storage": "20Gi",
        "parameters": {"database": "app", "owner": "app", "readonlyRole": True},
        "deletionPolicy": "Retain",
        "settings": {},
        "hibernated": False,
        "offline": False,
        "dataID": "",
    }


def test_the_bounds_themselves_are_allowed():
    chosen = resolved(
        compute={"cpu": 8, "memory": "1024Mi"}, storage={"size": "500Gi"}, topology={"instances": 2}
    )
    assert (chosen.cpu, chosen.memory, chosen.storage, chosen.instances) == ("8", "1Gi", "500Gi", 2)


def test_every_problem_is_reported_with_its_field_and_limit():
    assert problems(compute={"cpu": "8001m", "memory": "1G"}, topology={"instances": 0}) == {
        "compute.cpu": "8.001 vCPU is outside this plan. Choose between 0.5 vCPU and 8 vCPU.",
        "compute.memory": "0.93 GiB is outside this plan. Choose between 1 GiB and 32 GiB.",
        "topology.instances": "0 members is outside this plan."
        " Choose between 2 members and 5 members.",
    }


def test_without_compute_bounds_only_the_defaults_are_valid():
    plan = catalog.plan().spec
    plan.capacity.compute_bounds = None
    assert "fixed at 1 vCPU" in problems(plan, compute={"cpu": "2"})["compute.cpu"]


def test_both_sizing_spellings_mean_the_same():
    older = {"instances": 4, "cpu": "2", "storage": {"size": "30Gi"}, "version": "17"}
    assert resolved(parameters=older) == resolved(
        topology={"instances": 4}, compute={"cpu": "2000m"}, storage={"size": "30Gi"}
    )
    assert (
        "another value"
        in problems(parameters=older, topology={"instances": 5})["topology.instances"]
    )


@pytest.mark.parametrize("version", ["1", "17.1", "16", ""])
def test_a_version_is_the_plans_series_or_release(version):
    assert resolved(engineVersion="17") == resolved(engineVersion="17.10")
    assert "runs 17.10" in problems(engineVersion=version)["engineVersion"]


@pytest.mark.parametrize(
    "name", ["App", "a b", 'x"; DROP', "app\n", "1st", "pg_x", "postgres", "a" * 64, ""]
)
@pytest.mark.parametrize("field", ["database", "owner"])
def test_sql_names_are_plain_and_not_reserved(field, name):
    assert list(problems(parameters={field: name})) == [f"parameters.{field}"]


def test_an_unknown_parameter_is_named_beside_the_known():
    assert problems(parameters={"databse": "x"}) == {
        "parameters": "Unknown: databse. Known parameters: database, owner, readonlyRole, backup,"
        " postgresql, expose, pooler, breakGlass."
    }


JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(),
    lambda inner: (
        st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(["size", "x"]), inner)
    ),
    max_leaves=5,
)


@given(
    st.dictionaries(
        st.sampled_from(["instances", "cpu", "memory", "storage", "version", "owner"]), JSON
    )
)
def test_any_parameters_are_either_within_the_plan_or_refused(parameters):
    try:
        chosen = resolved(parameters=parameters)
    except RefusedError as refused:
        reason = refused.reason
    else:
        reason = None
        assert 2 <= chosen.instances <= 5
    assert reason in (None, "ParameterSchemaRejected")


def test_a_deletion_policy_that_the_plan_bars_never_destroys_more():
    plan = catalog.plan().spec
    plan.allowed_deletion_policies = [DeletionPolicy.SNAPSHOT_AND_DELETE]
    assert (
        effective_deletion_policy(DeletionPolicy.DELETE, DeletionPolicy.SNAPSHOT_AND_DELETE, plan)
        == "SnapshotAndDelete"
    )
    assert (
        effective_deletion_policy(DeletionPolicy.RETAIN, DeletionPolicy.SNAPSHOT_AND_DELETE, plan)
        == "Retain"
    )


def test_tiers_go_by_name_first_and_then_by_topology():
    single, replicated = catalog.plan("postgresql-development").spec, catalog.plan().spec
    assert get_tier("x-development", replicated) is Tier.DEV
    assert get_tier("x-production", replicated) is Tier.PRODUCTION
    assert get_tier("x-large", replicated) is Tier.HA
    assert get_tier("x-large", single) is Tier.OTHER
