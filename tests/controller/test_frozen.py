from django.urls import reverse

from tests.helpers import manifests
from tests.helpers.kubectl import object_args
from tests.helpers.manifests import CLEAR_FROZEN, CONFIRM_DELETE


def test_ownership_drift_freezes_a_service_until_a_provider_clears_it(
    create_service, tenant, admin, console, stack
):
    service = tenant.until_phase(create_service(deletionPolicy="Delete"), "Ready")
    name, uid = (service["metadata"][key] for key in ("name", "uid"))
    secret = ["secret", f"{name}-{uid}", "-n", service["status"]["instanceNamespace"]]
    url = f"/p/acme-shop/services/{name}"

    def freeze(occasion):
        admin("label", *secret, "--overwrite", "services.kube-dc.com/managed-by=another")
        # Any edit makes the controller reconcile at once.
        tenant.annotate(service, {occasion: "now"})
        return tenant.until_phase(service, "Frozen")

    def clear():
        console.catch_up()
        assert "lost its label" in console.client("support").get(f"{url}/support/").text
        console.client("provider").post(f"{url}/clear-frozen/", {"uid": uid})

    assert manifests.condition(freeze("first"), "Ready")["reason"] == "OwnershipDrift"
    backup = tenant.until_phase(tenant.create(manifests.operation(service, "Backup")), "Rejected")
    assert backup["status"]["reason"] == "ServiceFrozen"
    assert "may not set" in tenant.refused(
        "annotate", *object_args(service), f"{CLEAR_FROZEN}=true"
    )
    project = {"confirmation": "acme-shop", "seen": "an-earlier-list"}
    admin_of_acme = console.client("tenant")
    refusal = admin_of_acme.post(
        reverse("people:delete-project", args=["acme", "acme-shop"]), project
    )
    assert f"Frozen: {name}." in refusal.text
    clear()
    tenant.until_phase(service, "Ready")
    tenant.until(service, lambda stored: CLEAR_FROZEN not in stored["metadata"]["annotations"])
    assert "managed-by=chandlery" in admin("get", *secret, "--show-labels")

    freeze("second")
    tenant.annotate(service, {CONFIRM_DELETE: name})
    tenant("delete", *object_args(service), "--wait=false")
    tenant.until_reason(service, "Ready", "DeletionBlocked")
    assert stack.files_of(service)
    clear()
    tenant.until_gone(service)
