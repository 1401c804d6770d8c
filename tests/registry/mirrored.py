"""Registries, templates and tenants as the controller would leave them, for a filled mirror."""

from datetime import timedelta

from chandlery.contract.meta import utc_now
from tests.helpers import catalog
from tests.registry import customers

SERVICES = "services.kube-dc.com/v1alpha1"


def ago(minutes):
    return (utc_now() - timedelta(minutes=minutes)).isoformat()


def _condition(type_, reason, problem, **more):
    fields = {"reason": reason, "message": problem, "observedGeneration": 1}
    return [{"type": type_, "status": str(not problem), **fields, **more}]


def registry(name, problem="", reason="DatabaseConnectionFailed", since=None, **status):
    table = {
        "host": "db.shop.example",
        "username": "reader",
        "passwordRef": {"name": f"chandlery-registry-{name}-0123456789", "key": "password"},
        "database": "saas",
        "table": "customers",
    }
    reason = reason if problem else "DatabaseConnected"
    ready = _condition("Ready", reason, problem, lastTransitionTime=since or ago(5))
    synced = {"observedGeneration": 1, "lastSyncAt": ago(7), "lastAttemptAt": ago(0)}
    manifest = customers.registry(name, table, interval="30s")
    return catalog.stored(manifest, conditions=ready, **synced | status)


def held(*tenants, of=10, count=None):
    removals = {"count": count or len(tenants), "of": of, "tenants": list(tenants)}
    return removals | {"token": f"token-{len(tenants)}", "since": ago(20)}


def template(name, registry, problem="", **lists):
    lists = lists or {"configMaps": [customers.entry("settings")]}
    valid = _condition("Valid", "ValidationFailed" if problem else "ValidationPassed", problem)
    return catalog.stored(customers.template(name, registry, **lists), conditions=valid)


def tenant(uid, template="app", registry="crm", failure="", service=""):
    def child(id_, version, kind, name, policy, state="Ready", message=""):
        reference = {"apiVersion": version, "kind": kind, "namespace": "acme-shop", "name": name}
        status = {"state": state, "message": message, "applied": state == "Ready"}
        return {"id": id_, **reference, "deletionPolicy": policy, **status}

    last = ("Failed", failure) if failure else ()
    manifest = {
        "apiVersion": customers.API,
        "kind": "Tenant",
        "metadata": {"name": f"{uid}-{template}", "namespace": "acme-shop"},
        "spec": {"uid": uid, "templateRef": template, "registryId": registry},
    }
    return catalog.stored(
        manifest,
        observedGeneration=1,
        conditions=_condition("Ready", "Reconciled", failure and f"web: {failure}"),
        desiredResources=2,
        readyResources=1 if failure else 2,
        failedResources=1 if failure else 0,
        resources=[
            child("db", SERVICES, "ManagedService", service or f"{uid}-db", "Retain"),
            child("web", "apps/v1", "Deployment", f"{uid}-web", "Delete", *last),
        ],
    )
