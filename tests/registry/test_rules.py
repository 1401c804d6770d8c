from contextlib import nullcontext

import pytest
from hypothesis import given
from hypothesis import strategies as st

from chandlery.adapters.go_templates.sandbox import SANDBOX
from chandlery.contract.errors import RefusedError
from chandlery.contract.kinds import Tenant, TenantRegistry, TenantTemplate
from chandlery.contract.meta import utc_now
from chandlery.contract.rules.registry.ignored_fields import preserve_ignored_fields
from chandlery.contract.rules.registry.ownership import controller_reference
from chandlery.contract.rules.registry.rendering import render_manifest, render_tenant_spec
from chandlery.contract.rules.registry.rows import RegistryRow, active_rows
from chandlery.contract.rules.registry.templates import sort_by_dependencies, template_problems
from chandlery.controller.registry import sync_plan
from chandlery.controller.registry.readiness import evaluate_readiness
from tests.helpers.catalog import stored
from tests.registry.customers import KEY_PREFIX, entry, registry, template

TABLE = {"host": "db.example", "username": "u", "database": "d", "table": "t"}
CRM = TenantRegistry.parse(stored(registry("crm", TABLE)))
APP, B_APP = (TenantTemplate.parse(stored(template(name, "crm"))) for name in ("app", "b-app"))


def row(uid, plan=""):
    return RegistryRow(uid, "a.example", "1", {"plan": plan})


def tenants_for(*rows, of=APP):
    return {
        f"{source.uid}-{of.name}": stored(
            {
                "metadata": {
                    "name": f"{source.uid}-{of.name}",
                    "labels": {f"{KEY_PREFIX}registry": "crm"},
                    "annotations": sync_plan.sync_annotations(of, source),
                    "ownerReferences": [controller_reference(CRM)],
                },
                "spec": {"uid": source.uid, "templateRef": of.name},
            }
        )
        for source in rows
    }


def plan_for(rows, existing, templates=(APP,), invalid=()):
    return sync_plan.plan_sync(CRM, templates, frozenset(invalid), rows, existing)


def test_only_these_words_activate_a_row_that_has_a_host():
    values = ["1", "true", "True", "TRUE", "yes", "Yes", "YES", "y", "on", "2", " 1", "tRUE", ""]
    records = [[value, "host", value, ""] for value in values] + [["hostless", "", "1", ""]]
    assert [active.uid for active in active_rows(CRM.spec, records)] == values[:7]


def test_only_what_changed_is_written_whichever_template_it_is():
    rows = [row("a"), row("c")]
    existing = tenants_for(*rows) | tenants_for(*rows, of=B_APP)
    plan = plan_for(rows, existing, [APP, B_APP])
    assert (plan.writes, plan.removals, plan.problems) == ([], [], [])
    edited = B_APP.model_copy(
        update={"metadata": B_APP.metadata.model_copy(update={"generation": 2})}
    )
    writes = plan_for([row("a", "pro"), row("c")], existing, [APP, edited]).writes
    assert [(write.template.name, write.row.uid) for write in writes] == [
        ("app", "a"),
        ("b-app", "a"),
        ("b-app", "c"),
    ]


def test_a_row_that_cannot_be_used_keeps_its_tenant_and_stops_no_other():
    bad = [row("twin"), row("twin"), row("nul", "\0"), row("big", "x" * 20_000), row("x" * 60)]
    bad += [row(value) for value in ("", "Oak", "a_b", "a\n", "-a", "\udcff")]
    plan = plan_for([*bad, row("fine")], tenants_for(row("twin"), row("nul"), row("big")))
    assert ([write.row.uid for write in plan.writes], plan.removals) == (["fine"], [])
    assert len(plan.problems) == len(bad) - 1
    assert all(problem.uid.isprintable() for problem in plan.problems)


def test_two_rows_never_share_a_tenant():
    plan = plan_for([row("a-b"), row("a")], tenants_for(row("a"), of=B_APP), [APP, B_APP])
    assert [(problem.uid, problem.reason) for problem in plan.problems] == [("a-b", "NameTaken")]
    assert all(write.existing is None for write in plan.writes)


def test_a_sync_past_the_limit_is_refused_whole():
    with pytest.raises(RefusedError, match="past 20,000"):
        plan_for([row(f"r{n}") for n in range(10_001)], {}, [APP, B_APP])


@pytest.mark.parametrize(
    ("existing", "leaving", "held"),
    [(3, 3, False), (4, 4, True), (16, 4, False), (15, 4, True), (100, 25, False), (100, 26, True)],
)
def test_over_a_quarter_and_more_than_three_is_held(existing, leaving, held):
    rows = [row(f"r{n}") for n in range(existing)]
    assert (
        bool(
            sync_plan.check_removal_limit(
                plan_for(rows[leaving:], tenants_for(*rows)), CRM, utc_now()
            )
        )
        is held
    )


def test_what_is_held_stays_held_as_the_table_grows():
    rows, crm = [row(f"r{n}") for n in range(40)], CRM.model_copy(deep=True)
    crm.status.held_removals = sync_plan.check_removal_limit(
        plan_for([], tenants_for(*rows[:5])), crm, utc_now()
    )
    crm.status.observed_generation = crm.metadata.generation
    assert (
        sync_plan.check_removal_limit(plan_for(rows[5:], tenants_for(*rows)), crm, utc_now()).count
        == 5
    )


def test_what_is_held_stays_held_when_the_registry_is_edited_but_for_its_limit():
    rows, crm = [row(f"r{n}") for n in range(40)], CRM.model_copy(deep=True)
    crm.status.held_removals = sync_plan.check_removal_limit(
        plan_for([], tenants_for(*rows[:5])), crm, utc_now()
    )
    crm.metadata.generation, plan = 2, plan_for(rows[5:], tenants_for(*rows))
    assert sync_plan.check_removal_limit(plan, crm, utc_now())
    crm.spec.removal_limit.percent = 100
    assert not sync_plan.check_removal_limit(plan, crm, utc_now())


def test_tenants_from_a_sync_that_never_finished_do_not_make_removals_look_few():
    old, new = [row(f"old{n}") for n in range(5)], [row(f"new{n}") for n in range(40)]
    recent = tenants_for(*new)
    for tenant in recent.values():
        tenant["metadata"]["creationTimestamp"] = f"{utc_now():%Y-%m-%dT%H:%M:%SZ}"
    plan, crm = plan_for(new, tenants_for(*old) | recent), CRM.model_copy(deep=True)
    assert sync_plan.check_removal_limit(plan, crm, utc_now())
    crm.status.last_sync_at = utc_now()
    plan = sync_plan.plan_sync(crm, [APP], frozenset(), new, tenants_for(*old) | recent)
    assert not sync_plan.check_removal_limit(plan, crm, utc_now())


def test_an_invalid_templates_tenants_stay_and_do_not_make_removals_look_few():
    rows = [row(f"r{n}") for n in range(10)]
    plan = plan_for(
        rows[4:], tenants_for(*rows) | tenants_for(*rows, of=B_APP), [APP, B_APP], ["b-app"]
    )
    assert {tenant["spec"]["templateRef"] for tenant in plan.removals} == {"app"}
    assert sync_plan.check_removal_limit(plan, CRM, utc_now())


def test_a_row_that_makes_too_large_a_tenant_is_refused_by_itself():
    source = entry("a", annotationsTemplate={"note": "{{ repeat 100 .plan }}"})
    owner = TenantTemplate.parse(template("app", "crm", configMaps=[source]))
    with pytest.raises(RefusedError, match="512 KiB"):
        render_tenant_spec(owner, row("oak", "é" * 10_000).variables("crm", "app"), SANDBOX.render)


def spec_of(*entries):
    return TenantTemplate.parse(template("app", "crm", manifests=entries)).spec


@pytest.mark.parametrize(
    ("entries", "cause"),
    [
        ([entry("a", dependIds=["b"]), entry("b", dependIds=["a"])], "depend on each other"),
        ([entry("a", kind="{{ .plan }}")], "a: spec.kind must be given"),
        ([entry("a") | {"nameTemplate": None}], "Give it a nameTemplate"),
        ([entry("a", body={"data": {"k": ["{{ if }}"]}})], "a: spec.data.k[0]: "),
        ([entry("a", labelsTemplate={"k": "{{ .uid"})], "a: labelsTemplate.k: "),
        ([entry("a", ignoreFields=["$..replicas"])], "cannot be used in ignoreFields"),
        ([entry("a", ignoreFields=["$.a["])], "cannot be used in ignoreFields"),
        ([entry("a", body={"metadata": {"labels": {"a": 1}}})], "map of strings"),
    ],
)
def test_a_templates_fault_is_named_with_its_place(entries, cause):
    [problem] = template_problems(spec_of(*entries), SANDBOX.check_syntax)
    assert cause in str(problem)


def test_entries_follow_what_they_depend_on():
    spec = spec_of(entry("c", dependIds=["b"]), entry("a"), entry("b", dependIds=["a"]))
    assert [item.id for item in sort_by_dependencies(spec.entries)] == ["a", "b", "c"]


@given(st.text() | st.sampled_from(["{{ .uid }}", '"}, {"', "\n---\n", "{{"]))
def test_any_value_is_rendered_verbatim_and_cannot_change_the_structure(value):
    body = {"data": {"{{ .uid }}": ["{{ .plan }}", 1]}}
    source = entry("a", body=body, annotationsTemplate={"note": "{{ .plan }}"})
    variables = row("oak", value).variables("crm", "app")
    owner = TenantTemplate.parse(template("app", "crm", configMaps=[source]))
    spec = render_tenant_spec(owner, variables, SANDBOX.render) | {
        "uid": "oak",
        "templateRef": "app",
    }
    [parsed] = Tenant.parse({"metadata": {"name": "t"}, "spec": spec}).spec.entries
    assert render_manifest(parsed, "shop", variables, SANDBOX.render) == {
        "apiVersion": "v1",
        "kind": "ConfigMap",
        "metadata": {
            "name": "oak-a",
            "namespace": "shop",
            "labels": {},
            "annotations": {"note": value},
        },
        "data": {"{{ .uid }}": [value, 1]},
    }


@pytest.mark.parametrize(
    ("kind", "version", "name", "usable"),
    [
        ("ConfigMap", "v1", "oak.a", True),
        ("ConfigMap", "v1", "oak-", False),
        ("ConfigMap", "v1", "oak-Pro", False),
        ("Role", "rbac.authorization.k8s.io/v1", "oak:Pro", True),
        ("ManagedService", "services.kube-dc.com/v1alpha1", "oak.a", False),
        ("ManagedService", "services.kube-dc.com/v1alpha1", "a" * 41, False),
    ],
)
def test_a_name_that_no_object_could_have_is_not_taken_for_a_rename(kind, version, name, usable):
    [parsed] = spec_of(entry("a", kind, version, name, body={})).entries
    with nullcontext() if usable else pytest.raises(RefusedError, match="cannot be a name"):
        render_manifest(parsed, "shop", {}, SANDBOX.render)


def test_ignored_fields_keep_what_is_live():
    desired = {"a": 1, "b": [{"n": "x", "v": 1}, {"n": "y", "v": 1}], "c": 1, "d": 1}
    live = {"a": 5, "b": [{"n": "x", "v": 7}, {"n": "y"}], "d": 9}
    assert preserve_ignored_fields(desired, live, ["$.a", "$.b[*].v", "$.c", "$.nowhere"]) == {
        "a": 5,
        "b": [{"n": "x", "v": 7}, {"n": "y"}],
        "d": 1,
    }


@pytest.mark.parametrize("path", ["$.pods[?(@.name=='app')].image", "$.pods[*].image"])
def test_an_ignored_field_follows_its_item_through_a_list(path):
    def pods(**images):
        return {"pods": [{"name": name, "image": image} for name, image in images.items()]}

    live = pods(proxy="envoy", app="app:7")
    assert preserve_ignored_fields(pods(app="app:1"), live, [path]) == pods(app="app:7")
    longer = pods(log="vector", proxy="envoy", app="app:1")
    assert preserve_ignored_fields(longer, live, [path]) == pods(
        log="vector", proxy="envoy", app="app:7"
    )


@pytest.mark.parametrize(
    ("desired", "live", "path", "replaced"),
    [
        (
            {"spec": {}},
            {"spec": {"replicas": 5, "paused": True}},
            "$.spec.replicas",
            {"replicas": 5},
        ),
        ({}, {"spec": {"a": {"b": 1, "c": 2}}}, "$.spec.a.b", {"a": {"b": 1}}),
        (
            {"spec": [{"name": "app"}]},
            {"spec": [{"name": "old", "cpu": 1}, {"name": "app", "cpu": 2}]},
            "$.spec[*].cpu",
            [{"name": "app", "cpu": 2}],
        ),
    ],
)
def test_only_replace_is_given_an_ignored_field_that_the_template_lacks(
    desired, live, path, replaced
):
    assert preserve_ignored_fields(desired, live, [path]) == desired
    assert preserve_ignored_fields(desired, live, [path], replacing=True) == {"spec": replaced}


@pytest.mark.parametrize("path", ["$.stringData", "$.stringData.p", "$.stringData[*]"])
def test_ignoring_a_secrets_text_leaves_its_other_keys_to_the_template(path):
    desired = {"data": {"ca": "new"}, "stringData": {"p": "first"}}
    live = {"kind": "Secret", "data": {"ca": "old", "p": "rotated"}}
    result = preserve_ignored_fields(desired, live, [path], replacing=True)
    assert (result["data"], result.get("stringData", {})) == ({"ca": "new", "p": "rotated"}, {})


def test_an_index_names_no_key_of_a_map():
    desired, live = {"ports": {"0": {"a": 1}}}, {"ports": {"0": {"a": 2}}}
    assert preserve_ignored_fields(desired, live, ["$.ports[0].a"], replacing=True) == desired


def condition(type_, status="True", **more):
    return {"conditions": [{"type": type_, "status": status, **more}]}


OBSERVED, SERVICE = {"observedGeneration": 2}, "services.kube-dc.com/v1alpha1 ManagedService"
DAEMONS = OBSERVED | {"desiredNumberScheduled": 2, "updatedNumberScheduled": 2, "numberReady": 2}
ON_DELETE = {"updateStrategy": {"type": "OnDelete"}}
ROLLING = OBSERVED | {"updatedReplicas": 1, "availableReplicas": 1}


@pytest.mark.parametrize(
    ("kind", "spec", "status", "state"),
    [
        ("apps/v1 Deployment", {"replicas": 0}, OBSERVED, "Ready"),
        ("apps/v1 Deployment", {"replicas": 0}, {"observedGeneration": 1}, "Progressing"),
        ("apps/v1 Deployment", {}, OBSERVED | {"availableReplicas": 1}, "Progressing"),
        ("apps/v1 Deployment", {}, ROLLING | {"replicas": 2}, "Progressing"),
        ("apps/v1 Deployment", {}, ROLLING | {"replicas": 1}, "Ready"),
        ("batch/v1 Job", {"completions": 5}, {"succeeded": 1}, "Progressing"),
        ("apps/v1 StatefulSet", {}, OBSERVED | {"updatedReplicas": 1, "readyReplicas": 1}, "Ready"),
        ("apps/v1 DaemonSet", {}, OBSERVED | {"desiredNumberScheduled": 0}, "Progressing"),
        ("apps/v1 DaemonSet", {}, DAEMONS, "Ready"),
        ("apps/v1 DaemonSet", {}, DAEMONS | {"numberReady": 1}, "Progressing"),
        ("apps/v1 DaemonSet", {}, DAEMONS | {"observedGeneration": 1}, "Progressing"),
        ("apps/v1 DaemonSet", {}, DAEMONS | {"updatedNumberScheduled": 1}, "Progressing"),
        ("apps/v1 DaemonSet", ON_DELETE, DAEMONS | {"updatedNumberScheduled": 0}, "Ready"),
        ("batch/v1 Job", {}, {"succeeded": 1}, "Ready"),
        ("batch/v1 Job", {}, {"succeeded": 1} | condition("Failed"), "Failed"),
        ("batch/v1 CronJob", {}, {}, "Ready"),
        ("v1 Service", {"type": "LoadBalancer"}, {"loadBalancer": {}}, "Progressing"),
        ("v1 Service", {"type": "ClusterIP"}, {}, "Ready"),
        ("v1 PersistentVolumeClaim", {}, {"phase": "Pending"}, "Progressing"),
        ("v1 Namespace", {}, {"phase": "Active"}, "Ready"),
        ("policy/v1 PodDisruptionBudget", {}, condition("DisruptionAllowed", "False"), "Ready"),
        ("autoscaling/v2 HorizontalPodAutoscaler", {}, condition("AbleToScale"), "Ready"),
        ("networking.k8s.io/v1 Ingress", {"rules": [{}]}, {}, "Ready"),
        ("networking.k8s.io/v1 Ingress", {}, {}, "Progressing"),
        ("example.com/v1 Job", {}, {}, "Ready"),
        ("example.com/v1 Widget", {}, {"conditions": []}, "Progressing"),
        ("example.com/v1 Widget", {}, {"conditions": "odd"}, "Progressing"),
        (SERVICE, {}, {}, "Progressing"),
        (SERVICE, {}, condition("Ready", observedGeneration=1), "Progressing"),
        (SERVICE, {}, condition("Ready", "False") | {"phase": "Rejected"}, "Failed"),
    ],
)
def test_readiness(kind, spec, status, state):
    live = dict(zip(("apiVersion", "kind"), kind.split(), strict=True))
    live |= {"metadata": {"generation": 2}, "spec": spec, "status": status}
    assert evaluate_readiness(live)[0] == state
