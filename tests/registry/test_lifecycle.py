"""From rows in a real MySQL to objects on the real API server."""

import json

import pytest

from tests.helpers import manifests
from tests.helpers.kubectl import object_args
from tests.helpers.postgres import psql
from tests.helpers.waiting import eventually
from tests.registry.customers import API, KEY_PREFIX, Customers, entry, states, template

SERVICES = "services.kube-dc.com/v1alpha1"


def until_states(kubectl, tenant, **expected):
    return kubectl.until(tenant, lambda stored: states(stored) == expected)


def message_of(tenant, id_):
    return next(
        resource["message"] for resource in tenant["status"]["resources"] if resource["id"] == id_
    )


def until_data(kubectl, manifest, **data):
    return eventually(
        lambda: (stored := kubectl.find(manifest)) and stored["data"] == data and stored
    )


def test_a_row_becomes_a_database_and_its_deactivation_honours_each_policy(
    tenant, admin, customers
):
    uid = manifests.unique("oak")
    database = {"spec": manifests.service("any", deletionPolicy="Delete")["spec"]}
    binding = {"spec": {"serviceRef": {"name": "{{ .uid }}-db"}, "role": "owner"}}
    settings = {"data": {"host": "{{ .host }}", "plan": "{{ .plan | upper }}"}}
    customers.template(
        manifests=[
            entry("db", "ManagedService", SERVICES, body=database, deletionPolicy="Retain"),
            entry("login", "ServiceBinding", SERVICES, body=binding, dependIds=["db"]),
        ],
        configMaps=[entry("settings", body=settings, dependIds=["login"], conflictPolicy="Force")],
    )
    customers.add(uid)
    subject, config = customers.tenant(uid), customers.ref("ConfigMap", f"{uid}-settings")
    until_states(tenant, subject, db="Progressing", login="Waiting", settings="Waiting")
    assert admin.find(config) is None

    status = tenant.until_reason(subject, "Ready", "Reconciled")["status"]
    assert (status["desiredResources"], status["readyResources"], status["failedResources"]) == (
        3,
        3,
        0,
    )
    assert status["appliedResources"][0] == f"ManagedService/acme-shop/{uid}-db@db"
    psql(tenant.secret(f"{uid}-login"), "CREATE TABLE notes AS SELECT 'kept' AS word")
    customers.until(
        lambda status: (status["desired"], status["ready"], status["failed"]) == (1, 1, 0)
    )

    expected = {"host": f"{uid}.example", "plan": "BASIC"}
    admin.patch(config, {"data": {"plan": "by hand"}})
    assert (
        until_data(admin, config, **expected)["metadata"]["ownerReferences"][0]["kind"] == "Tenant"
    )
    admin("delete", *object_args(config))
    until_data(admin, config, **expected)

    customers.change("active = '0'", uid)
    tenant.until_gone(subject)
    service = tenant.named("msvc", f"{uid}-db")
    assert (admin.find(config), tenant.named("servicebinding", f"{uid}-login")) == (None, None)
    assert service["metadata"]["labels"] == {f"{KEY_PREFIX}orphaned": "true"}
    assert service["metadata"]["annotations"][f"{KEY_PREFIX}orphaned-reason"] == "TenantDeleted"

    # The customer comes back to their data.
    customers.change("active = 'yes'", uid)
    subject = tenant.until_reason(customers.tenant(uid), "Ready", "Reconciled")
    assert psql(tenant.secret(f"{uid}-login"), "SELECT word FROM notes") == "kept"

    # Deletion protection holds even when the policy is Delete.
    change = [{"op": "replace", "path": "/spec/manifests/0/deletionPolicy", "value": "Delete"}]
    patch = ("patch", "tenanttemplate", f"app-{customers.name}", "-n=acme-shop", "--type=json")
    tenant(*patch, "-p", json.dumps(change))
    tenant.until(
        service, lambda s: s["metadata"]["annotations"][f"{KEY_PREFIX}deletion-policy"] == "Delete"
    )
    tenant.patch(service, {"spec": {"deletionProtection": True}})
    customers.change("active = '0'", uid)
    tenant.until_gone(subject)
    annotations = tenant.find(service)["metadata"]["annotations"]
    assert annotations[f"{KEY_PREFIX}orphaned-reason"] == "DeletionProtected"
    admin.destroy(service)


def test_each_entrys_policies(tenant, admin, customers):
    uid = manifests.unique("elm")
    pods = {
        "selector": {"matchLabels": {"app": "{{ .uid }}"}},
        "template": {
            "metadata": {"labels": {"app": "{{ .uid }}"}},
            "spec": {"containers": [{"name": "web", "image": "web:{{ .plan }}"}]},
        },
    }
    web = entry("web", "Deployment", "apps/v1", body={"spec": pods | {"replicas": 2}})
    app = customers.template(
        deployments=[web | {"ignoreFields": ["$.spec.replicas"], "timeoutSeconds": 1}],
        configMaps=[
            entry("once", creationPolicy="Once"),
            entry("stuck"),
            entry("merged", patchStrategy="merge"),
            entry("replaced", patchStrategy="replace", deletionPolicy="Retain"),
            entry("after", dependIds=["web"]),
        ],
    )
    names = ("once", "stuck", "merged", "replaced")
    once, stuck, merged, replaced = (customers.ref("ConfigMap", f"{uid}-{name}") for name in names)
    deployment, ready = customers.ref("Deployment", f"{uid}-web"), dict.fromkeys(names, "Ready")
    customers.add(uid)
    subject = customers.tenant(uid)
    stored = until_states(tenant, subject, **ready, web="Failed", after="Waiting")
    assert message_of(stored, "web").startswith("The object was not ready within 1 s.")

    def run(replicas):
        generation = admin.find(deployment)["metadata"]["generation"]
        counts = ("replicas", "updatedReplicas", "readyReplicas", "availableReplicas")
        status = dict.fromkeys(counts, replicas) | {"observedGeneration": generation}
        changes = ("--subresource=status", "--type=merge", "-p", json.dumps({"status": status}))
        admin("patch", *object_args(deployment), *changes)

    admin.patch(deployment, {"spec": {"replicas": 0}})
    run(0)
    until_states(tenant, subject, **ready, web="Ready", after="Ready")

    for manifest in (once, stuck, merged, replaced):
        admin.patch(manifest, {"data": {"plan": "by hand", "extra": "mine"}})
    customers.change("plan = 'pro'", uid)
    until_data(admin, merged, plan="pro", extra="mine")
    until_data(admin, replaced, plan="pro")
    image = lambda s: s["spec"]["template"]["spec"]["containers"][0]["image"]  # noqa: E731
    assert admin.until(deployment, lambda s: image(s) == "web:pro")["spec"]["replicas"] == 0
    run(0)
    stored = tenant.until_reason(subject, "Ready", "ResourcesConflicted")
    assert (stored["status"]["failedResources"], ".data.plan" in message_of(stored, "stuck")) == (
        1,
        True,
    )
    for manifest in (once, stuck):
        until_data(admin, manifest, plan="by hand", extra="mine")
    admin("delete", *object_args(once))
    until_data(admin, once, plan="pro")

    # One is renamed, and the others leave the template.
    tenant.patch(
        app, {"spec": {"deployments": None, "configMaps": [entry("once", name="{{ .uid }}-2")]}}
    )
    stored = until_states(tenant, subject, once="Ready")
    assert stored["status"]["appliedResources"] == [f"ConfigMap/acme-shop/{uid}-2@once"]
    assert [admin.find(manifest) for manifest in (once, stuck, merged, deployment)] == [None] * 4
    metadata = admin.find(replaced)["metadata"]
    assert metadata["annotations"][f"{KEY_PREFIX}orphaned-reason"] == "RemovedFromTemplate"
    assert "ownerReferences" not in metadata


def test_failures_and_bad_rows_remove_nothing_and_many_removals_wait(tenant, customers):
    stem, server = manifests.unique("ash"), customers.server
    uids = [f"{stem}{number}" for number in range(6)]
    for name in ("app", "mail"):
        customers.template(name, configMaps=[entry(name)])
    customers.add(*uids, "Bad ID")
    customers.until(lambda status: status.get("ready") == 12)

    customers.add(uids[0])
    status = customers.until(lambda status: status["rowProblemCount"] == 2)
    problems = [(problem["uid"], problem["reason"]) for problem in status["rowProblems"]]
    assert problems == [("Bad ID", "InvalidID"), (uids[0], "DuplicateID")]
    assert [status[key] for key in ("desired", "ready", "failed", "missing")] == [16, 12, 0, 4]
    server.run(f"RENAME TABLE {customers.table} TO moved")
    failed = tenant.until_reason(customers.registry, "Ready", "DatabaseConnectionFailed")
    assert "doesn't exist" in manifests.condition(failed, "Ready")["message"]
    assert len(customers.tenants()) == 12
    server.run(f"RENAME TABLE moved TO {customers.table}")

    customers.change("active = '0'", uids[5])
    eventually(lambda: len(customers.tenants()) == 10)
    customers.change("active = 'no'", *uids[3:5])
    first = customers.until(lambda status: "heldRemovals" in status)["heldRemovals"]
    assert (first["count"], first["of"], len(customers.tenants())) == (4, 10, 10)

    # A confirmation covers only the removals that were shown, not later ones.
    customers.change("url = NULL", uids[2])
    second = customers.until(lambda status: status["heldRemovals"]["count"] == 6)["heldRemovals"]
    confirm = "chandlery.internal/confirm-removals"
    tenant.annotate(customers.registry, {confirm: first["token"]})
    tenant.until(customers.registry, lambda s: confirm not in s["metadata"].get("annotations", {}))
    assert len(customers.tenants()) == 10
    tenant.annotate(customers.registry, {confirm: second["token"]})
    eventually(lambda: customers.tenants() == sorted(uids[:2] * 2))
    customers.until(lambda status: "heldRemovals" not in status)


def test_a_template_has_its_projects_rights_and_a_row_stays_a_value(
    tenant, viewer, admin, customers
):
    uid, other = manifests.unique("yew"), manifests.unique("fir")
    hostile = '{{ .uid }}"\nkind: Secret\n---\n"}, {"a 🌳\x85\u2028\x7f ü\\'
    theirs = {"apiVersion": "v1", **customers.ref("ConfigMap", f"{uid}-taken"), "data": {"a": "b"}}
    admin.create(theirs)
    token = {"type": "kubernetes.io/service-account-token"}
    annotations = {"kubernetes.io/service-account.name": "default"}
    app = customers.template(
        configMaps=[
            entry("value", annotationsTemplate={"note": "{{ .plan }}"}),
            entry("taken"),
            entry("abroad", targetNamespace="globex-web"),
            entry("broken", body={"data": {"a": '{{ fail "no plan" }}'}}),
        ],
        secrets=[entry("token", "Secret", body=token, annotationsTemplate=annotations)],
        manifests=[
            entry("role", "Role", "rbac.authorization.k8s.io/v1", body={}),
            entry("absent", "Widget", "example.com/v1"),
        ],
    )
    customers.add(uid, plan=hostile)
    failing = dict.fromkeys(("abroad", "broken", "token", "role", "absent"), "Failed")
    stored = until_states(
        tenant, customers.tenant(uid), value="Ready", taken="Conflicted", **failing
    )
    value = until_data(admin, customers.ref("ConfigMap", f"{uid}-value"), plan=hostile)
    assert value["metadata"]["annotations"]["note"] == hostile
    assert "has not granted" in message_of(stored, "role")
    assert "Only Opaque" in message_of(stored, "token")
    assert message_of(stored, "broken").startswith("spec.data.a: ")
    assert admin.named("configmap", f"{uid}-broken") is None

    assert "forbidden" in tenant.refused("delete", *object_args(stored))
    assert "forbidden" in viewer.refused("get", *object_args(stored))
    assert "forbidden" in viewer.refused("delete", *object_args(app))

    # An invalid template leaves its Tenants as they are, and makes no more.
    tenant.patch(app, {"spec": {"configMaps": [entry("value", name="{{ .uid | env }}")]}})
    invalid = tenant.until_reason(app, "Valid", "ValidationFailed")
    assert "value: nameTemplate" in manifests.condition(invalid, "Valid")["message"]
    customers.add(other)
    customers.until(lambda status: status["activeRows"] == 2)
    assert customers.tenants() == [uid]

    tenant("delete", *object_args(customers.registry), "--timeout=90s")
    assert (admin.find(value), customers.tenants()) == (None, [])
    until_data(admin, theirs, a="b")


@pytest.mark.long
def test_a_granted_custom_resource_is_waited_for_and_removed(admin, project, mysql):
    group = f"{project}.example.com"
    schema = {"type": "object", "x-kubernetes-preserve-unknown-fields": True}
    version = {"name": "v1", "served": True, "storage": True, "schema": {"openAPIV3Schema": schema}}
    names = {"kind": "Mouse", "plural": "mice"}
    definition = {
        "apiVersion": "apiextensions.k8s.io/v1",
        "kind": "CustomResourceDefinition",
        "metadata": {"name": f"mice.{group}"},
        "spec": {"group": group, "scope": "Namespaced", "names": names, "versions": [version]},
    }
    admin.create(definition)
    namespace = f"--namespace={project}"
    admin("wait", "--for=condition=Established", f"crd/mice.{group}")
    admin("create", "role", "mice", namespace, "--verb=*", f"--resource=mice.{group}")
    account = f"--serviceaccount={project}:chandlery-registry"
    admin("create", "rolebinding", "mice", namespace, "--role=mice", account)
    customers = Customers(mysql, admin, project)
    customers.template(manifests=[entry("pet", "Mouse", f"{group}/v1", body={"spec": {"a": 1}})])
    customers.add("oak", "elm")
    subject, mouse = customers.tenant("oak"), customers.ref(f"mice.{group}", "oak-pet")
    until_states(admin, subject, pet="Ready")
    admin.patch(mouse, {"status": {"conditions": [{"type": "Ready", "status": "False"}]}})
    until_states(admin, subject, pet="Progressing")
    customers.change("active = 'false'", "oak")
    admin.until_gone(subject)
    assert admin.find(mouse) is None
    admin("delete", "namespace", project, "--wait=false")
    admin.until_gone(customers.registry)
    admin("delete", "-f", "-", body=definition)


def test_admission_refuses_structural_errors(tenant):
    def refusal(*entries):
        manifest = template("refused", "any", configMaps=entries[:1], manifests=entries[1:])
        return tenant.refused("create", "--dry-run=server", "-f", "-", body=manifest)

    def nested(depth):
        return "x" if depth == 0 else [nested(depth - 1)]

    assert "Several entries have the id a." in refusal(entry("a"), entry("a"))
    assert "a depends on an id" in refusal(entry("a", dependIds=["b"]))
    assert "cycle" in refusal(entry("a", dependIds=["b"]), entry("b", dependIds=["a"]))
    assert "18 deep" in refusal(entry("a", body={"data": nested(18)}))
    chain = [entry(str(n), dependIds=[str(n - 1)] if n % 12 else []) for n in range(99)]
    largest = template("fine", "any", manifests=[*chain, entry("deep", body={"data": nested(17)})])
    assert API in tenant("create", "--dry-run=server", "-o=json", "-f", "-", body=largest)
