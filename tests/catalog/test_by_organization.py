"""Usage and the audit record name each row's organization."""

import csv
from datetime import UTC, datetime

import pytest

from chandlery.core.accounts.models import Organization, RetiredNamespace
from chandlery.core.audit.models import AuditEvent, UsageInterval


@pytest.fixture
def usage(pages):
    """Records ten hours of one member in each of two projects and a deleted one."""
    acme = Organization.objects.get(slug="acme")
    RetiredNamespace.objects.create(namespace="acme-old", organization=acme)
    for namespace, rate in (("acme-shop", "1"), ("acme-old", "0.5"), ("globex-web", "2")):
        UsageInterval.objects.create(
            service_uid=namespace,
            namespace=namespace,
            service_name="db",
            started_at=datetime(2026, 1, 1, tzinfo=UTC),
            ended_at=datetime(2026, 1, 1, 10, tzinfo=UTC),
            per_hour={"instance-hours": "1"},
            meters=["instance-hours"],
            currency="EUR",
            rates={"instance-hours": rate},
        )


def costs(client, url):
    rows = client.get(url, {"month": "2026-01"}).context["summary"]["rows"]
    return {row.name: str(row.costs[0]) for row, _, _ in rows}


def owners(client, url):
    rows = csv.DictReader(client.get(url).text.splitlines())
    return {row["project"]: row["organization"] for row in rows}


def test_usage_is_summed_by_organization(pages, usage):
    staff, admin = pages.client("support"), pages.client("tenant")
    assert costs(staff, "/usage/") == {"acme": "15.00 EUR", "globex": "20.00 EUR"}
    assert costs(admin, "/o/acme/usage/") == {"acme-old": "5.00 EUR", "acme-shop": "10.00 EUR"}
    theirs = {"acme-old": "acme", "acme-shop": "acme"}
    assert owners(admin, "/o/acme/usage.csv?month=2026-01") == theirs
    assert owners(staff, "/usage.csv?month=2026-01") == theirs | {"globex-web": "globex"}


def test_an_organization_without_projects_sees_nobody_else_s_usage(pages, usage):
    Organization.objects.create(slug="new", name="New").admins.add(pages.users["tenant"])
    assert owners(pages.client("tenant"), "/o/new/usage.csv?month=2026-01") == {}


def test_the_audit_export_names_the_organization_of_rows_stored_without_one(pages, usage):
    for namespace in ("acme-shop", "acme-old", "globex-web"):
        AuditEvent.objects.create(actor="someone", action="service.delete", namespace=namespace)
    exported = owners(pages.client("support"), "/audit/export.csv?q=someone")
    assert exported == {"acme-shop": "acme", "acme-old": "acme", "globex-web": "globex"}
