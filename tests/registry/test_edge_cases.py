"""Tests late policy changes, stuck deletions, and other writers of the same objects."""

import pytest

from tests.helpers import manifests
from tests.helpers.kubectl import merge_patch_args, object_args
from tests.helpers.waiting import eventually
from tests.registry.customers import KEY_PREFIX, Customers, entry, states
from tests.registry.test_lifecycle import SERVICES, until_data, until_states

pytestmark = pytest.mark.long
PODS = {
    "metadata": {"labels": {"app": "{{ .uid }}"}},
    "spec": {"containers": [{"name": "web", "image": "web:{{ .plan }}"}]},
}
WEB = {"spec": {"selector": {"matchLabels": {"app": "{{ .uid }}"}}, "template": PODS}}


def is_orphan(kubectl, manifest):
    stored = kubectl.find(manifest)
    return stored is not None and f"{KEY_PREFIX}orphaned" in stored["metadata"]["labels"]


def test_retain_chosen_while_removals_are_held_is_honoured(tenant, admin, customers):
    uids = [manifests.unique("oak") for _ in range(4)]
    template = customers.template(configMaps=[entry("data")])
    customers.add(*uids)
    customers.until(lambda status: status.get("ready") == 4)
    customers.change("active = '0'", *uids)
    held = customers.until(lambda status: "heldRemovals" in status)["heldRemovals"]
    tenant.patch(template, {"spec": {"configMaps": [entry("data", deletionPolicy="Retain")]}})
    tenant.annotate(customers.registry, {"chandlery.internal/confirm-removals": held["token"]})
    eventually(lambda: not customers.tenants())
    assert all(is_orphan(admin, customers.ref("ConfigMap", f"{uid}-data")) for uid in uids)


def test_retain_reaches_held_tenants_before_their_template_goes(tenant, admin, customers):
    uids = [manifests.unique("oak") for _ in range(4)]
    template = customers.template(configMaps=[entry("cache"), entry("data")])
    customers.add(*uids)
    customers.until(lambda status: status.get("ready") == 4)
    customers.change("active = '0'", *uids)
    held = customers.until(lambda status: "heldRemovals" in status)["heldRemovals"]
    tenant.patch(template, {"spec": {"configMaps": [entry("data", deletionPolicy="Retain")]}})
    for subject in map(customers.tenant, uids):
        tenant.until(subject, lambda s: s["spec"]["configMaps"][1]["deletionPolicy"] == "Retain")
    tenant("delete", *object_args(template))
    tenant.annotate(customers.registry, {"chandlery.internal/confirm-removals": held["token"]})
    eventually(lambda: not customers.tenants())
    assert all(is_orphan(admin, customers.ref("ConfigMap", f"{uid}-data")) for uid in uids)
    assert not any(admin.find(customers.ref("ConfigMap", f"{uid}-cache")) for uid in uids)


def test_retain_chosen_with_a_new_name_keeps_the_old_object(tenant, admin, customers):
    uid, template = manifests.unique("elm"), customers.template(configMaps=[entry("data")])
    customers.add(uid)
    until_states(tenant, customers.tenant(uid), data="Ready")
    renamed = entry("data", name="{{ .uid }}-new", deletionPolicy="Retain")
    tenant.patch(template, {"spec": {"configMaps": [renamed]}})
    until_data(admin, customers.ref("ConfigMap", f"{uid}-new"), plan="basic")
    assert is_orphan(admin, customers.ref("ConfigMap", f"{uid}-data"))


def test_retain_removes_the_owner_reference_of_a_waiting_object(tenant, admin, customers):
    uid, template = manifests.unique("ash"), customers.template(configMaps=[entry("data")])
    customers.add(uid)
    until_states(tenant, subject := customers.tenant(uid), data="Ready")
    lists = {
        "deployments": [entry("web", "Deployment", "apps/v1", body=WEB)],
        "configMaps": [entry("data", deletionPolicy="Retain", dependIds=["web"])],
    }
    tenant.patch(template, {"spec": lists})
    until_states(tenant, subject, web="Progressing", data="Waiting")
    assert "ownerReferences" not in admin.named("configmap", f"{uid}-data")["metadata"]


def test_an_object_that_could_not_be_taken_over_is_not_deleted(tenant, admin, customers):
    uid = manifests.unique("yew")
    theirs = {"apiVersion": "v1", **customers.ref("ConfigMap", f"{uid}-data"), "immutable": True}
    admin.create(theirs | {"data": {"plan": "theirs"}})
    customers.template(configMaps=[entry("data", conflictPolicy="Force")])
    customers.add(uid)
    until_states(tenant, subject := customers.tenant(uid), data="Failed")
    customers.change("active = '0'", uid)
    tenant.until_gone(subject)
    assert admin.find(theirs)


def test_an_object_is_known_by_its_owner_when_its_labels_have_gone(tenant, admin, customers):
    uid = manifests.unique("fir")
    customers.template(configMaps=[entry("data")])
    customers.add(uid)
    until_states(tenant, customers.tenant(uid), data="Ready")
    admin.patch(data := customers.ref("ConfigMap", f"{uid}-data"), {"metadata": {"labels": None}})
    admin.until(data, lambda stored: f"{KEY_PREFIX}tenant" in stored["metadata"].get("labels", {}))


def test_a_claim_in_use_does_not_wait_for_its_own_workload(tenant, admin, customers):
    uid = manifests.unique("box")
    size = {"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1Gi"}}}
    customers.template(
        deployments=[entry("web", "Deployment", "apps/v1", body=WEB)],
        persistentVolumeClaims=[entry("disk", "PersistentVolumeClaim", body={"spec": size})],
    )
    customers.add(uid)
    until_states(tenant, subject := customers.tenant(uid), web="Progressing", disk="Progressing")
    # No pod runs here to hold it.
    claim = customers.ref("PersistentVolumeClaim", f"{uid}-disk")
    admin.patch(claim, {"metadata": {"finalizers": ["example.com/in-use"]}})
    customers.change("active = '0'", uid)
    try:
        admin.until_gone(customers.ref("Deployment", f"{uid}-web"))
        until_states(tenant, subject, disk="Removing")
    finally:
        admin.patch(claim, {"metadata": {"finalizers": None}})
    tenant.until_gone(subject)


def test_objects_of_a_failing_entry_are_rechecked_with_backoff(tenant, customers):
    uid, body = manifests.unique("bay"), {"data": {"a": '{{ if not .plan }}{{ fail "" }}{{ end }}'}}
    customers.template(configMaps=[entry("data", body=body)])
    customers.add(uid)
    until_states(tenant, subject := customers.tenant(uid), data="Ready")
    customers.change("plan = ''", uid)
    stored = tenant.until_reason(subject, "Ready", "ResourcesFailed")
    assert all("since" in resource for resource in stored["status"]["resources"])


@pytest.fixture
def trusted(admin, project, mysql):
    """Customers of a project whose registries may write namespaces, and ConfigMaps anywhere."""
    admin("create", "clusterrole", project, "--verb=*", "--resource=namespaces,configmaps")
    account = f"--serviceaccount={project}:chandlery-registry"
    admin("create", "clusterrolebinding", project, f"--clusterrole={project}", account)
    yield Customers(mysql, admin, project)
    admin("delete", "clusterrolebinding,clusterrole", project)


def test_a_namespace_stays_for_what_is_retained_in_it(admin, trusted):
    uid, inside = manifests.unique("oak"), {"targetNamespace": "{{ .uid }}", "dependIds": ["home"]}
    trusted.template(
        namespaces=[entry("home", "Namespace", name="{{ .uid }}", body={})],
        configMaps=[entry("data", deletionPolicy="Retain", **inside), entry("cache", **inside)],
    )
    trusted.add(uid)
    until_states(admin, subject := trusted.tenant(uid), home="Ready", data="Ready", cache="Ready")
    trusted.change("active = '0'", uid)
    admin.until_gone(subject)
    remaining = admin.items("configmaps", f"-n={uid}")
    assert [item["metadata"]["name"] for item in remaining] == [f"{uid}-data"]
    admin("delete", "namespace", uid, "--wait=false")


@pytest.mark.parametrize("strategy", ["apply", "replace"])
def test_a_namespace_stays_for_what_was_left_in_it_earlier(admin, trusted, strategy):
    uid = manifests.unique("oak")
    home = entry("home", "Namespace", name="{{ .uid }}", body={}, patchStrategy=strategy)
    data = entry("data", deletionPolicy="Retain", targetNamespace="{{ .uid }}", dependIds=["home"])
    template = trusted.template(namespaces=[home], configMaps=[data])
    trusted.add(uid)
    until_states(admin, subject := trusted.tenant(uid), home="Ready", data="Ready")
    relabelled = home | {"labelsTemplate": {"plan": "{{ .plan }}"}}
    admin.patch(template, {"spec": {"namespaces": [relabelled], "configMaps": None}})
    until_states(admin, subject, home="Ready")
    trusted.change("active = '0'", uid)
    admin.until_gone(subject)
    remaining = admin.items("configmaps", f"-n={uid}")
    assert [item["metadata"]["name"] for item in remaining] == [f"{uid}-data"]
    admin("delete", "namespace", uid, "--wait=false")


def test_replace_leaves_a_secrets_ignored_password(tenant, admin, customers):
    uid, body = manifests.unique("oak"), {"stringData": dict.fromkeys("ab", "{{ .plan }}")}
    ignoring = {"patchStrategy": "replace", "ignoreFields": ["$.stringData.a"]}
    customers.template(secrets=[entry("login", "Secret", body=body, **ignoring)])
    customers.add(uid)
    until_states(tenant, customers.tenant(uid), login="Ready")
    customers.change("plan = 'gold'", uid)
    eventually(lambda: tenant.secret(f"{uid}-login")["b"] == "gold")
    assert tenant.secret(f"{uid}-login") == {"a": "basic", "b": "gold"}


def test_a_deleted_project_leaves_nothing_elsewhere(admin, trusted):
    uid = manifests.unique("elm")
    trusted.template(configMaps=[entry("far", targetNamespace="default"), entry("near")])
    trusted.add(uid)
    until_states(admin, subject := trusted.tenant(uid), far="Ready", near="Ready")
    near = trusted.ref("ConfigMap", f"{uid}-near")
    admin.patch(near, {"metadata": {"finalizers": ["example.com/slow"]}})
    admin("delete", "namespace", trusted.namespace, "--wait=false")
    admin.until_gone(subject)
    admin.patch(near, {"metadata": {"finalizers": None}})
    assert admin.named("configmap", f"{uid}-far", "default") is None


def test_merge_and_replace_leave_a_bindings_projection(tenant, admin, customers, create_service):
    uid, service = manifests.unique("ivy"), create_service()["metadata"]["name"]
    strategies, entries = ("apply", "merge", "replace"), []
    bindable = {"labelsTemplate": {"chandlery.internal/bindable": "true"}, "waitForReady": False}
    for strategy in strategies:
        variables = [{"name": "PGHOST", "key": "host"}]
        workload = {"kind": "Deployment", "name": f"{uid}-{strategy}", "env": variables}
        login = {"spec": {"serviceRef": {"name": service}, "role": "owner", "workload": workload}}
        entries += [
            entry(strategy, "Deployment", "apps/v1", body=WEB, patchStrategy=strategy, **bindable),
            entry(f"{strategy}-login", "ServiceBinding", SERVICES, body=login),
        ]
    customers.template(manifests=entries)
    customers.add(uid)
    tenant.until_reason(customers.tenant(uid), "Ready", "Reconciled")
    customers.change("plan = 'pro'", uid)
    for strategy in strategies:
        stored = admin.until(customers.ref("Deployment", f"{uid}-{strategy}"), has_image("web:pro"))
        [container] = stored["spec"]["template"]["spec"]["containers"]
        # Made, bound, and given its new image.
        assert (stored["metadata"]["generation"], container["env"][0]["name"]) == (3, "PGHOST")


def has_image(image):
    return lambda stored: stored["spec"]["template"]["spec"]["containers"][0]["image"] == image


def test_replace_does_not_fight_over_another_controllers_annotation(tenant, admin, customers):
    uid, note = manifests.unique("gum"), "deployment.kubernetes.io/revision"
    web = entry("web", "Deployment", "apps/v1", body=WEB, patchStrategy="replace")
    customers.template(deployments=[web], configMaps=[entry("witness")])
    customers.add(uid)
    until_states(tenant, customers.tenant(uid), web="Progressing", witness="Ready")
    admin.annotate(deployment := customers.ref("Deployment", f"{uid}-web"), {note: "1"})
    # Once this is back, the Deployment has been reconciled too.
    admin("delete", "configmap", f"{uid}-witness", "-n=acme-shop")
    until_data(admin, customers.ref("ConfigMap", f"{uid}-witness"), plan="basic")
    assert note in admin.find(deployment)["metadata"]["annotations"]


def test_replace_keeps_a_jobs_selector_and_a_services_protection(tenant, admin, customers):
    uid = manifests.unique("fig")
    pods = {"restartPolicy": "Never", "containers": [{"name": "run", "image": "run"}]}
    job = {"spec": {"template": PODS | {"spec": pods}}}
    database = {"spec": manifests.service("any", placement=manifests.UNPLACEABLE)["spec"]}
    options = {"patchStrategy": "replace", "labelsTemplate": {"plan": "{{ .plan }}"}}
    customers.template(
        jobs=[entry("run", "Job", "batch/v1", body=job, waitForReady=False, **options)],
        manifests=[entry("db", "ManagedService", SERVICES, body=database, **options)],
    )
    customers.add(uid)
    service = eventually(lambda: tenant.named("msvc", f"{uid}-db"))
    tenant.patch(service, {"spec": {"deletionProtection": True}})
    customers.change("plan = 'pro'", uid)
    stored = tenant.until(service, lambda s: s["metadata"]["labels"]["plan"] == "pro")
    protected, run = stored["spec"]["deletionProtection"], admin.named("job", f"{uid}-run")
    assert (protected, run["metadata"]["labels"]["plan"]) == (True, "pro")
    assert states(customers.tenant(uid))["run"] == "Ready"
    customers.change("active = '0'", uid)
    eventually(lambda: not customers.tenants())
    admin.destroy(service)


def test_an_object_made_once_is_waited_for_when_it_is_made_again(tenant, admin, customers):
    uid = manifests.unique("oak")
    service = {"spec": {"type": "LoadBalancer", "ports": [{"port": 80}]}}
    customers.template(services=[entry("door", "Service", body=service, creationPolicy="Once")])
    customers.add(uid)
    until_states(tenant, subject := customers.tenant(uid), door="Progressing")
    balancer, address = (
        object_args(customers.ref("Service", f"{uid}-door")),
        {"ingress": [{"ip": "192.0.2.1"}]},
    )
    admin(
        "patch",
        *balancer,
        "--subresource=status",
        *merge_patch_args({"status": {"loadBalancer": address}}),
    )
    until_states(tenant, subject, door="Ready")
    admin("delete", *balancer)
    until_states(tenant, subject, door="Progressing")
