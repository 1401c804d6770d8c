"""Bindings into a tenant's own workloads, at the real API server."""

from contextlib import suppress

import pytest
from pyservicebinding.binding import ServiceBinding

from chandlery.adapters.kube.builtin import (
    DEPLOYMENT,
    SECRET,
    get_api_type,
    opaque_secret,
    secret_values,
)
from chandlery.adapters.kube.cluster import Cluster
from chandlery.adapters.kube.errors import ForbiddenError, InvalidRequestError, NotFoundError
from chandlery.contract.kinds import DeletedService
from tests.helpers import manifests, workloads
from tests.helpers.manifests import condition, unique
from tests.helpers.postgres import psql
from tests.helpers.waiting import eventually
from tests.helpers.workloads import BINDABLE, mounted_secrets, workload_ref

SHOP = "acme-shop"
URL = [{"name": "DATABASE_URL", "key": "uri"}]


def _locate(manifest):
    return (
        get_api_type(manifest),
        manifest["metadata"]["name"],
        manifest["metadata"].get("namespace"),
    )


class ApiClient:
    """An API client that starts no kubectl process. What it creates is deleted after the test."""

    def __init__(self, kubectl):
        self.cluster, self.until, self.created = Cluster(kubectl.command[2]), kubectl.until, []

    def create(self, manifest):
        self.created.append(self.cluster.create(manifest))
        return self.created[-1]

    def get(self, manifest):
        return self.cluster.find(*_locate(manifest))

    def patch(self, manifest, changes):
        return self.cluster.patch(*_locate(manifest), changes)

    def delete(self, manifest):
        with suppress(NotFoundError):
            self.cluster.delete(*_locate(manifest))
        eventually(lambda: self.get(manifest) is None)

    def secret(self, name):
        return secret_values(self.cluster.get(SECRET, name, SHOP))

    def template(self, workload):
        return self.get(workload)["spec"]["template"]

    def until_mounted(self, workload, paths):
        return self.until(
            workload, lambda w: mounted_secrets(w["spec"]["template"], "web").keys() == paths
        )

    def until_ready(self, binding, reason="CredentialDelivered"):
        def is_reconciled(stored):
            ready, generation = condition(stored, "Ready"), stored["metadata"]["generation"]
            return (ready.get("reason"), ready.get("observedGeneration")) == (reason, generation)

        return condition(self.until(binding, is_reconciled), "Ready")


def _api_client(kubectl):
    client = ApiClient(kubectl)
    yield client
    for manifest in reversed(client.created):
        client.delete(manifest)


@pytest.fixture
def owner(admin):
    """Deploys the project's applications, which no project role can."""
    yield from _api_client(admin)


@pytest.fixture
def developer(tenant, owner):
    yield from _api_client(tenant)


@pytest.fixture
def bind(developer, ledger):
    def create(workload, role="owner", **more):
        return developer.create(
            manifests.binding(ledger, role, workload=workload_ref(workload, **more))
        )

    return create


def test_an_application_finds_its_databases_and_is_left_as_it_was(
    owner, developer, bind, tmp_path, monkeypatch
):
    shop = owner.create(workloads.workload())
    writer = bind(shop, directory="ledger", env=URL)
    reader = bind(shop, "readonly", containers=["web"])
    for binding in (writer, reader):
        developer.until_ready(binding)
    variables = workloads.write_volumes(owner.template(shop), "web", developer.secret, tmp_path)
    monkeypatch.setenv("SERVICE_BINDING_ROOT", f"{tmp_path}{variables['SERVICE_BINDING_ROOT']}")
    bindings = ServiceBinding().bindings("postgresql", "chandlery")
    logins = [{"uri": binding["uri"], "ca.crt": binding["certificates"]} for binding in bindings]
    assert sorted(psql(login, "SELECT user") for login in logins) == ["app", "readonly"]
    assert psql(logins[0] | {"uri": variables["DATABASE_URL"]}, "SELECT user") == "app"
    assert mounted_secrets(owner.template(shop), "jobs").keys() == {"/etc/creds/ledger"}
    # One write for each. Deleting one reconciles the other, which must write nothing.
    assert owner.get(shop)["metadata"]["generation"] == 3
    developer.delete(reader)
    assert mounted_secrets(owner.template(shop), "web").keys() == {"/bindings/ledger"}
    developer.delete(writer)
    assert owner.get(shop)["metadata"]["generation"] == 5
    assert owner.get(shop)["spec"] == shop["spec"]


def test_a_workload_is_bound_while_it_exists_and_is_labelled_bindable(owner, developer, bind):
    manifest = workloads.workload("StatefulSet", bindable=False)
    binding = bind(manifest, directory="db")
    assert developer.until_ready(binding, "WorkloadNotFound")["status"] == "False"
    assert developer.secret(binding["metadata"]["name"])["username"] == "app"
    manifest["metadata"]["labels"] = {BINDABLE: "true"}
    shop = owner.create(manifest)
    developer.until_ready(binding)
    owner.cluster.replace(manifest)
    generation = owner.until_mounted(shop, {"/bindings/db"})["metadata"]["generation"]
    assert generation == 4

    owner.patch(shop, {"metadata": {"labels": {BINDABLE: None}}})
    assert f"{BINDABLE}=true" in developer.until_ready(binding, "WorkloadNotBindable")["message"]
    assert owner.get(shop)["spec"] == shop["spec"]


@pytest.mark.parametrize("how", ["--server-side=true", "--server-side=false"])
def test_applying_its_manifest_again_restarts_nothing(admin, owner, developer, bind, how):
    owner.created.append(manifest := workloads.workload())
    admin("apply", how, "-f", "-", body=manifest)
    developer.until_ready(bind(manifest, env=URL))
    before = owner.template(manifest)
    admin("apply", how, "-f", "-", body=manifest)
    assert owner.template(manifest) == before


def test_an_edited_binding_moves_and_a_rollback_does_not_bring_it_back(owner, developer, bind):
    first, second = owner.create(workloads.workload()), owner.create(workloads.workload())
    binding = bind(first, directory="db")
    developer.until_ready(binding)
    revision, renamed = owner.template(first), unique("renamed")
    changes = {"workload": workload_ref(second), "delivery": {"secretName": renamed}}
    developer.patch(binding, {"spec": changes})
    developer.until_ready(binding)
    assert owner.get(first)["spec"] == first["spec"]
    assert mounted_secrets(owner.template(second), "web") == {"/bindings/db": renamed}

    owner.patch(first, {"spec": {"template": revision}})
    assert owner.until_mounted(first, set())["spec"] == first["spec"]
    developer.patch(binding, {"spec": {"workload": None}})
    developer.until_ready(binding)
    assert owner.get(second)["spec"] == second["spec"]
    assert "finalizers" not in developer.get(binding)["metadata"]


def test_a_taken_directory_and_a_missing_container_are_named(owner, developer, bind):
    shop = owner.create(workloads.workload())
    first = bind(shop, directory="db", containers=["web", "sidecar"])
    assert "no container sidecar" in developer.until_ready(first, "ContainerNotFound")["message"]
    second = bind(shop, "readonly", directory="db")
    message = developer.until_ready(second, "ProjectionConflict")["message"]
    assert f"{first['metadata']['name']} already uses /bindings/db" in message
    developer.delete(first)
    developer.until_ready(second)
    assert mounted_secrets(owner.template(shop), "web") == {
        "/bindings/db": second["metadata"]["name"]
    }


def test_transforms_reshape_the_secret_and_a_broken_one_leaves_it_alone(developer, ledger):
    name = unique("extra")
    developer.create(opaque_secret({"name": name, "namespace": SHOP}, {"pool": "5"}))
    steps = [
        {"addKeysFrom": {"secretRef": {"name": name}}},
        {"renameKey": {"from": "username", "to": "PGUSER"}},
        {"addKey": {"key": "dsn", "jsonPathExpression": "{.PGUSER}/{.dbname}?pool={.pool}"}},
        {"removeKey": {"key": "uri"}},
    ]
    binding = developer.create(manifests.binding(ledger, secretTransforms=steps))
    developer.until_ready(binding)
    values = developer.secret(binding["metadata"]["name"])
    assert values["dsn"] == "app/app?pool=5"
    assert not {"uri", "username"} & values.keys()

    steps[0]["addKeysFrom"]["secretRef"]["name"] = "ledger-owner"
    developer.patch(binding, {"spec": {"secretTransforms": steps}})
    message = developer.until_ready(binding, "TransformFailed")["message"]
    assert message.startswith("spec.secretTransforms[0].addKeysFrom: ")
    assert developer.secret(binding["metadata"]["name"]) == values


def test_a_service_is_a_provisioned_service(admin, developer, ledger):
    stored = developer.until(ledger, lambda service: "binding" in service["status"])
    assert stored["status"]["binding"] == {"name": "ledger-owner"}
    [crd] = admin.items("crds", "--selector=servicebinding.io/provisioned-service=true")
    [role] = admin.items("clusterroles", "--selector=servicebinding.io/controller=true")
    assert role["rules"] == [
        {
            "apiGroups": [crd["spec"]["group"]],
            "resources": [crd["spec"]["names"]["plural"]],
            "verbs": ["get", "list", "watch"],
        }
    ]


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"parameters": {"scope": "write"}}, "parameters cannot be edited"),
        ({"secretTransforms": [{}]}, "exactly one of"),
        ({"secretTransforms": [{"addKey": {"key": "a"}}]}, "addKey needs"),
        ({"workload": {"name": "shop", "kind": "DaemonSet"}}, "Unsupported value"),
        ({"workload": {"name": "shop", "directory": "../etc"}}, "workload.directory"),
        ({"workload": {"name": "shop", "env": URL * 2}}, "Duplicate value"),
    ],
)
def test_admission_refuses_a_malformed_binding(developer, ledger, changes, cause):
    binding = developer.create(manifests.binding(ledger, parameters={"scope": "read"}))
    with pytest.raises(InvalidRequestError, match=cause):
        developer.patch(binding, {"spec": changes})


def test_whoever_cannot_read_secrets_cannot_have_a_binding_read_or_mount_them(owner, ledger):
    name, rbac = unique("binder"), "rbac.authorization.k8s.io"
    base = {"apiVersion": f"{rbac}/v1", "metadata": {"name": name, "namespace": SHOP}}
    rule = {"apiGroups": ["services.kube-dc.com"], "resources": ["servicebindings"]}
    owner.create(base | {"kind": "Role", "rules": [rule | {"verbs": ["create"]}]})
    role, user = ({"apiGroup": rbac, "kind": kind, "name": name} for kind in ("Role", "User"))
    owner.create(base | {"kind": "RoleBinding", "roleRef": role, "subjects": [user]})

    def attempt(**spec):
        with suppress(ForbiddenError):
            binding = manifests.binding(ledger, **spec)
            return owner.cluster.impersonate(name).create(binding, dry_run=True)
        return None

    eventually(lambda: attempt(secretTransforms=[{"removeKey": {"key": "uri"}}]))
    assert not attempt(workload={"name": "shop"})
    assert not attempt(secretTransforms=[{"addKeysFrom": {"secretRef": {"name": "mine"}}}])


def test_the_controller_can_do_no_more_to_a_workload_than_bind_it(stack, owner):
    controller = Cluster(stack.home / "controller.kubeconfig")

    def change(workload, **spec):
        changes = {"spec": {"template": {"spec": spec}}}
        controller.patch(DEPLOYMENT, *_locate(workload)[1:], changes, dry_run=True)

    shop = owner.create(workloads.workload())
    pod = shop["spec"]["template"]["spec"]
    volumes = [*pod["volumes"], {"name": "db", "secret": {"secretName": "ledger-owner"}}]
    change(shop, volumes=volumes)
    with pytest.raises(ForbiddenError, match="only workloads labelled"):
        change(owner.create(workloads.workload(bindable=False)), volumes=volumes)
    with pytest.raises(ForbiddenError, match="only in projects"):
        change(owner.create(workloads.workload(namespace="default")), volumes=volumes)
    for more in (
        {"serviceAccountName": "another"},
        {"initContainers": [pod["initContainers"][0] | {"image": "another"}]},
        {"containers": [*pod["containers"], {"name": "another", "image": "shop"}]},
        {"volumes": [*pod["volumes"], {"name": "another", "emptyDir": {}}]},
    ):
        with pytest.raises(ForbiddenError, match="changes only"):
            change(shop, **more)


@pytest.mark.long
def test_a_binding_can_be_deleted_while_its_workload_refuses_every_change(owner, developer, bind):
    shop = owner.create(workloads.workload())
    binding, name = bind(shop, directory="db"), shop["metadata"]["name"]
    developer.until_ready(binding)
    base = {"apiVersion": "admissionregistration.k8s.io/v1", "metadata": {"name": name}}
    rule = {"apiGroups": ["apps"], "apiVersions": ["*"], "resources": ["deployments"]}
    freeze = {
        "matchConstraints": {
            "resourceRules": [rule | {"operations": ["UPDATE"], "resourceNames": [name]}]
        },
        "validations": [{"expression": "false", "message": "Frozen for the sale."}],
    }
    owner.create(base | {"kind": "ValidatingAdmissionPolicy", "spec": freeze})
    enforce = {"policyName": name, "validationActions": ["Deny"]}
    enforced = owner.create(base | {"kind": "ValidatingAdmissionPolicyBinding", "spec": enforce})

    def frozen():
        try:
            owner.cluster.patch(*_locate(shop), {"spec": {"replicas": 2}}, dry_run=True)
        except InvalidRequestError:
            return True
        return False

    eventually(frozen)
    developer.patch(binding, {"spec": {"workload": {"directory": "other"}}})
    assert "Frozen for the sale" in developer.until_ready(binding, "ProjectionRefused")["message"]
    developer.delete(binding)
    assert mounted_secrets(owner.template(shop), "web").keys() == {"/bindings/db"}
    owner.delete(enforced)
    assert owner.until_mounted(shop, set())["spec"] == shop["spec"]


@pytest.mark.long
def test_a_binding_follows_a_rotation_and_is_removed_with_its_engine(
    admin, owner, developer, create_service
):
    service, shop = create_service(deletionPolicy="Retain"), owner.create(workloads.workload())
    developer.create(manifests.binding(service, secretTransforms=[{"removeKey": {"key": "uri"}}]))
    binding = developer.create(manifests.binding(service, workload=workload_ref(shop, env=URL)))
    stored = developer.until(service, lambda s: s.get("status", {}).get("phase") == "Ready")
    developer.until(service, lambda s: s["status"].get("binding") == {"name": _locate(binding)[1]})
    before = owner.template(shop)
    rotation = developer.create(manifests.operation(stored, "RotateCredentials"))
    admin.until_phase(rotation, "Succeeded")
    assert owner.template(shop)["spec"] == before["spec"]
    assert owner.template(shop)["metadata"] != before["metadata"]
    rotated = owner.template(shop)
    developer.delete(service)
    developer.until_ready(binding, "CredentialPending")
    assert owner.template(shop) == rotated
    [deleted] = [
        record
        for record in developer.cluster.items(DeletedService.API, SHOP)
        if record["spec"]["serviceUID"] == service["metadata"]["uid"]
    ]
    developer.patch(deleted, {"spec": {"keepEngine": False, "keepBackups": False}})
    assert owner.until_mounted(shop, set())["spec"] == shop["spec"]


@pytest.mark.long
def test_a_binding_follows_the_secret_that_it_adds_keys_from(developer, ledger):
    metadata = {"name": unique("extra"), "namespace": SHOP}
    source = developer.create(opaque_secret(metadata, {"pool": "5"}))
    steps = [{"addKeysFrom": {"secretRef": metadata}}]
    binding = developer.create(manifests.binding(ledger, secretTransforms=steps))
    developer.until_ready(binding)
    developer.patch(source, {"stringData": {"pool": "6"}})
    eventually(lambda: developer.secret(binding["metadata"]["name"])["pool"] == "6")
