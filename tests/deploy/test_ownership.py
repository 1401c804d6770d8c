"""What belongs to the controller, and what the console may touch."""

import json

import pytest

from tests.helpers import manifests
from tests.helpers.kubectl import merge_patch_args, object_args

DRY = "--dry-run=server"
DANGLING = {"apiVersion": "v1", "kind": "ConfigMap", "name": "none", "uid": "0" * 32}


@pytest.mark.parametrize(
    ("metadata", "complaint"),
    [
        ({"finalizers": None}, "belong to the controller"),
        ({"ownerReferences": [DANGLING]}, "belong to the controller"),
        ({"labels": {"services.kube-dc.com/managed-by": "me"}}, "belong to the controller"),
        ({"annotations": {"services.kube-dc.com/adopt-catalog": "1"}}, "adopt-catalog"),
        ({"annotations": {"chandlery.internal/anything": "1"}}, "chandlery.internal/anything"),
        ({"annotations": {"chandlery.internal/display-name": "x" * 81}}, "at most 80"),
    ],
)
def test_a_tenant_cannot_take_the_controllers_metadata(tenant, ledger, metadata, complaint):
    assert complaint in tenant.refused(
        "patch", *object_args(ledger), DRY, *merge_patch_args({"metadata": metadata})
    )


def test_a_tenant_keeps_their_own_metadata(tenant, ledger):
    metadata = {
        "labels": {"team": "a"},
        "annotations": {"chandlery.internal/display-name": "Ledger"},
    }
    assert "patched" in tenant(
        "patch", *object_args(ledger), DRY, *merge_patch_args({"metadata": metadata})
    )


def test_a_provider_moves_pins_and_nothing_else(provider, ledger):
    assert "annotated" in provider(
        "annotate", *object_args(ledger), DRY, "services.kube-dc.com/adopt-catalog=1"
    )
    for change in (
        {"spec": {"deletionPolicy": "Delete"}},
        {"metadata": {"annotations": {manifests.CONFIRM_DELETE: "ledger"}}},
        {"metadata": {"labels": {"team": "b"}}},
    ):
        assert "denied request" in provider.refused(
            "patch", *object_args(ledger), DRY, *merge_patch_args(change)
        )


@pytest.mark.parametrize(
    "spec",
    [
        {"planRef": {"name": "postgresql-development"}},
        {"placement": None},
        {"topology": {"instances": 5}},
        {"compute": {"cpu": "2"}},
        {"storage": {"size": "30Gi"}},
        {"engineVersion": "18"},
    ],
)
def test_what_only_operations_change_cannot_be_edited(tenant, ledger, spec):
    [field] = spec
    assert f"{field} cannot be edited" in tenant.refused(
        "patch", *object_args(ledger), DRY, *merge_patch_args({"spec": spec})
    )


def test_only_the_controller_restores(tenant, ledger):
    source = {"serviceRef": {"name": "ledger"}, "serviceUID": ledger["metadata"]["uid"]}
    manifest = manifests.service("copy", restoreFrom=source)
    assert "restoreFrom belongs" in tenant.refused("create", DRY, "-f", "-", body=manifest)


def test_a_service_name_is_a_short_dns_label(tenant):
    tenant("create", DRY, "-f", "-", body=manifests.service("a" * 40))
    for name in ("a" * 41, "with.dot"):
        assert "at most 40" in tenant.refused(
            "create", DRY, "-f", "-", body=manifests.service(name)
        )


def test_a_protected_service_cannot_be_deleted(tenant, create_service):
    service = create_service(placement=manifests.UNPLACEABLE, deletionProtection=True)
    assert "is protected" in tenant.refused("delete", *object_args(service))


def test_tenants_write_only_opaque_secrets_of_their_own(tenant, ledger):
    assert "created" in tenant("create", "secret", "generic", "mine", "--from-literal=a=b", DRY)
    assert "Only Opaque" in tenant.refused(
        "create", "secret", "generic", "mine", "--type=example.com/x", DRY
    )
    assert "belong to the controller" in tenant.refused("delete", "secret", "ledger-owner", DRY)
    change = merge_patch_args({"stringData": {"host": "elsewhere"}})
    assert "belong to the controller" in tenant.refused(
        "patch", "secret", "ledger-owner", DRY, *change
    )


def test_the_console_touches_only_projects(stack):
    console = stack.kubectl("console")
    assert "only project namespaces" in console.refused("create", "namespace", "plain", DRY)
    assert "only project namespaces" in console.refused(
        "label", "namespace", "default", "chandlery.internal/project=true", DRY
    )
    assert "only project namespaces" in console.refused(
        "delete", "namespace", "chandlery-users", DRY
    )


def test_the_console_binds_only_our_roles_to_people(stack):
    console, person = stack.kubectl("console"), "--serviceaccount=chandlery-users:someone"

    def binding(namespace, role, subject=person):
        return (
            "create",
            "rolebinding",
            "b",
            f"--namespace={namespace}",
            f"--clusterrole={role}",
            subject,
            DRY,
        )

    assert "created" in console(*binding("acme-shop", "chandlery-admin"))
    assert "only in project" in console.refused(*binding("default", "chandlery-admin"))
    assert "forbidden" in console.refused(*binding("acme-shop", "cluster-admin"))
    itself = "--serviceaccount=chandlery-system:chandlery-console"
    assert "only to people" in console.refused(*binding("acme-shop", "chandlery-admin", itself))
    everywhere = ("create", "clusterrolebinding", "b", "--clusterrole=chandlery-admin", person, DRY)
    assert "only Chandlery's roles" in console.refused(*everywhere)


@pytest.mark.parametrize("nested", ['{"a": %s}', '{"a": [%s]}'])
def test_parameters_nest_only_so_deep(tenant, nested):
    def service(parameters):
        return json.dumps(manifests.service("deep", parameters="P")).replace('"P"', parameters)

    tenant(
        "create", DRY, "-f", "-", body=service('{"a": {"b": {"c": {"d": null}, "e": [1, "x"]}}}')
    )
    parameters = "1"
    for depth in range(1, 1201):
        parameters = nested % parameters
        if depth in (5, 1200):
            assert "four maps deep" in tenant.refused(
                "create", DRY, "-f", "-", body=service(parameters)
            )
