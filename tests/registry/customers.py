"""A table of customers, the registry that reads it, and templates for it."""

from tests.helpers import manifests, mysql_server
from tests.helpers.waiting import eventually

API = "operator.kubernetes-tenants.org/v1"
KEY_PREFIX = "kubernetes-tenants.org/"


def entry(id_, kind="ConfigMap", version="v1", name=None, body=None, **more):
    body = {"data": {"plan": "{{ .plan }}"}} if body is None else body
    spec = {"apiVersion": version, "kind": kind, **body}
    return {"id": id_, "nameTemplate": name or f"{{{{ .uid }}}}-{id_}", "spec": spec, **more}


def template(name, registry, namespace="acme-shop", **lists):
    metadata = {"name": name, "namespace": namespace}
    spec = {"registryId": registry, **lists}
    return {"apiVersion": API, "kind": "TenantTemplate", "metadata": metadata, "spec": spec}


def registry(name, table, namespace="acme-shop", interval="1s", **spec):
    """Builds a TenantRegistry manifest. `table` is its `mysql` block."""
    return {
        "apiVersion": API,
        "kind": "TenantRegistry",
        "metadata": {"name": name, "namespace": namespace},
        "spec": {
            "source": {"type": "mysql", "syncInterval": interval, "mysql": table},
            "valueMappings": {"uid": "id", "hostOrUrl": "url", "activate": "active"},
            "extraValueMappings": {"plan": "plan"},
            **spec,
        },
    }


class Customers:
    def __init__(self, server, kubectl, namespace="acme-shop", **options):
        self.server, self.kubectl, self.namespace = server, kubectl, namespace
        self.name = manifests.unique("crm")
        self.table = self.name.replace("-", "_")
        server.run(f"CREATE TABLE {self.table} (id TEXT, url TEXT, active TEXT, plan TEXT)")
        metadata = {"name": self.name, "namespace": namespace}
        secret = {"metadata": metadata, "stringData": {"password": f"{mysql_server.PASSWORD}\n"}}
        kubectl.create({"apiVersion": "v1", "kind": "Secret", **secret})
        table = {
            "host": server.host,
            "port": server.port,
            "username": mysql_server.USERNAME,
            "passwordRef": {"name": self.name, "key": "password"},
            "database": mysql_server.DATABASE,
            "table": self.table,
        }
        self.registry = kubectl.create(registry(self.name, table, namespace, **options))

    def add(self, *uids, plan="basic"):
        self.server.insert(
            self.table, *((uid, f"https://{uid}.example:8443/app", "1", plan) for uid in uids)
        )

    def change(self, assignments, *uids):
        listed = ", ".join(f"'{uid}'" for uid in uids)
        self.server.run(f"UPDATE {self.table} SET {assignments} WHERE id IN ({listed})")

    def template(self, name="app", **lists):
        return self.kubectl.create(
            template(f"{name}-{self.name}", self.name, self.namespace, **lists)
        )

    def ref(self, kind, name):
        return {"kind": kind, "metadata": {"name": name, "namespace": self.namespace}}

    def tenant(self, uid, name="app"):
        """Waits for a row's Tenant, and returns it."""
        manifest = self.ref("Tenant", f"{uid}-{name}-{self.name}")
        return eventually(lambda: self.kubectl.find(manifest))

    def tenants(self):
        items = self.kubectl.items(
            "tenants", f"-n={self.namespace}", f"-l={KEY_PREFIX}registry={self.name}"
        )
        return sorted(tenant["spec"]["uid"] for tenant in items)

    def until(self, predicate):
        return self.kubectl.until(
            self.registry, lambda stored: predicate(stored.get("status", {}))
        )["status"]


def states(tenant):
    return {
        resource["id"]: resource["state"]
        for resource in tenant.get("status", {}).get("resources", ())
    }
