"""What RBAC lets each identity do at the real API server."""

import pytest

from tests.helpers import manifests
from tests.helpers.kubectl import merge_patch_args, object_args

SHOP = "--namespace=acme-shop"


@pytest.mark.parametrize(
    ("question", "allowed"),
    [
        (["list", "managedservices", SHOP], "tenant viewer provider support console controller"),
        (["create", "managedservices", SHOP], "tenant controller"),
        (["delete", "managedservices", SHOP], "tenant controller"),
        (["create", "serviceoperations", SHOP], "tenant provider controller"),
        (["approve", "serviceoperations", SHOP], "provider"),
        (["create", "servicebindings", SHOP], "tenant controller"),
        (["create", "serviceusers", SHOP], "tenant"),
        (["create", "servicecredentialpolicies", SHOP], "tenant"),
        (["patch", "deletedservices", SHOP], "tenant controller"),
        (["create", "servicebackups", SHOP], "controller"),
        (["update", "managedservices", "--subresource=status", SHOP], "controller"),
        (["get", "secrets", SHOP], "tenant controller"),
        (["list", "managedserviceplans"], "provider support console controller"),
        (["patch", "managedserviceplans"], ""),
        (["create", "pods", SHOP], ""),
        (["patch", "deployments", SHOP], "controller"),
        (["impersonate", "serviceaccounts", "--namespace=chandlery-users"], "console"),
        (["impersonate", "serviceaccounts", "--namespace=chandlery-system"], ""),
        (["impersonate", "groups"], ""),
    ],
)
def test_only_the_expected_identities_are_allowed(stack, question, allowed):
    everyone = ("tenant", "viewer", "outsider", "provider", "support", "console", "controller")
    may = [
        who
        for who in everyone
        if stack.kubectl(who).attempt("auth", "can-i", *question).returncode == 0
    ]
    assert may == allowed.split()


def test_a_tenant_cannot_list_plans(tenant):
    assert "Forbidden" in tenant.refused("get", "managedserviceplans")


def test_a_tenant_cannot_write_status(tenant, ledger):
    change = merge_patch_args({"status": {"phase": "Failed"}})
    assert "Forbidden" in tenant.refused(
        "patch", *object_args(ledger), "--subresource=status", *change
    )


def test_a_tenant_cannot_reach_another_project(outsider, ledger):
    assert "Forbidden" in outsider.refused("get", *object_args(ledger))
    assert "Forbidden" in outsider.refused("create", "-f", "-", body=manifests.scale(ledger, 4))


def test_an_engines_own_secrets_are_closed_to_its_tenant(tenant, admin, ledger):
    engines = f"--namespace={ledger['status']['instanceNamespace']}"
    assert any("ca.key" in secret["data"] for secret in admin.items("secrets", engines))
    assert "Forbidden" in tenant.refused("get", "secrets", engines)


def test_explain_describes_fields(tenant):
    assert "refuses to delete" in tenant("explain", "msvc.spec.deletionProtection")


def test_the_controller_deletes_no_service_that_nobody_asked_it_to(stack, ledger):
    refusal = stack.kubectl("controller").refused(
        "delete", *object_args(ledger), "--dry-run=server"
    )
    assert "its broker was asked to remove" in refusal
