"""Access rows for the catalog, services, operations and approvals."""

from chandlery.controller.reconcilers.retained_engines import describe_engine
from services.models import Comment
from tests.console.access.roles import (
    MANAGERS,
    OPERATORS,
    PROJECT,
    PROVIDERS,
    READERS,
    REQUEST,
    SERVICE,
    STAFF,
    with_status,
)
from tests.helpers import catalog, fleet, manifests

ROWS = [
    ("catalog:index", PROJECT, "get", READERS),
    ("catalog:plan", [*PROJECT, "postgresql-production"], "get", READERS),
    ("catalog:usage", PROJECT, "get", READERS),
    ("catalog:usage-csv", PROJECT, "get", READERS),
    ("catalog:all-usage", [], "get", STAFF),
    ("catalog:all-usage-csv", [], "get", STAFF),
    ("catalog:overview", [], "get", STAFF),
    ("catalog:revisions", ["postgresql-production"], "get", STAFF),
    ("catalog:adopt", ["postgresql-production"], "post", (403, 403, 403, 403, 403, 302, 403)),
    ("services:list", PROJECT, "get", READERS),
    ("services:operations", PROJECT, "get", READERS),
    ("services:create", PROJECT, "get", MANAGERS),
    ("services:create", PROJECT, "post", (422, 422, 403, 403, 404, 403, 403)),
    ("services:detail", SERVICE, "get", READERS),
    ("services:detail", [*PROJECT, "gone"], "get", READERS),
    ("services:service-operations", SERVICE, "get", READERS),
    ("services:backups", SERVICE, "get", READERS),
    ("services:yaml", SERVICE, "get", READERS),
    ("services:edit-yaml", SERVICE, "get", MANAGERS),
    ("services:edit-yaml", SERVICE, "post", with_status(422, MANAGERS)),
    ("services:metrics", SERVICE, "get", READERS),
    ("services:logs", SERVICE, "get", MANAGERS),
    ("support:events", SERVICE, "get", READERS),
    ("services:access", SERVICE, "get", (200, 200, 200, 200, 404, 403, 403)),
    ("services:reveal-superuser", SERVICE, "post", (422, 422, 422, 403, 404, 403, 403)),
    ("services:add-access", [*SERVICE, "user"], "get", MANAGERS),
    ("services:add-access", [*SERVICE, "policy"], "get", MANAGERS),
    ("services:add-access", [*SERVICE, "binding"], "get", MANAGERS),
    ("services:edit-access", [*SERVICE, "binding", "storefront"], "get", MANAGERS),
    ("services:add-access", [*SERVICE, "binding"], "post", with_status(422, MANAGERS)),
    ("services:edit-access", [*SERVICE, "user", "reports"], "post", with_status(422, MANAGERS)),
    (
        "services:edit-access",
        [*SERVICE, "policy", "monthly"],
        "get",
        (200, 200, 200, 403, 404, 403, 403),
    ),
    ("services:remove-access", [*SERVICE, "policy", "monthly"], "get", MANAGERS),
    ("services:remove-access", [*SERVICE, "user", "reports"], "post", with_status(422, MANAGERS)),
    ("services:purge", [*PROJECT, "gone"], "get", (200, 403, 403, 403, 404, 403, 403)),
    ("services:purge", [*PROJECT, "gone"], "post", (422, 403, 403, 403, 404, 403, 403)),
    ("services:certificate", SERVICE, "get", (200, 200, 200, 200, 404, 403, 403)),
    ("services:reveal", SERVICE, "post", (422, 422, 422, 403, 404, 403, 403)),
    ("services:reveal", SERVICE, "get", (405,) * 7),
    ("services:download", SERVICE, "post", (302, 302, 302, 403, 404, 403, 403)),
    ("services:download", SERVICE, "get", (405,) * 7),
    ("services:create-credential", SERVICE, "post", (302, 302, 403, 403, 404, 403, 403)),
    ("services:settings", SERVICE, "get", MANAGERS),
    ("services:settings", SERVICE, "post", (422, 422, 403, 403, 404, 403, 403)),
    ("services:delete", SERVICE, "get", MANAGERS),
    ("services:delete", SERVICE, "post", (422, 422, 403, 403, 404, 403, 403)),
    ("services:request-operation", [*SERVICE, "Scale"], "get", (200, 200, 403, 403, 404, 200, 403)),
    (
        "services:request-operation",
        [*SERVICE, "Scale"],
        "post",
        (422, 422, 403, 403, 404, 422, 403),
    ),
    ("services:request-operation", [*SERVICE, "Resize"], "get", OPERATORS),
    ("services:request-operation", [*SERVICE, "UpdateParameters"], "get", OPERATORS),
    ("services:request-operation", [*SERVICE, "Failover"], "get", OPERATORS),
    ("services:request-operation", [*SERVICE, "RestoreInPlace"], "get", OPERATORS),
    ("services:deleted", PROJECT, "get", READERS),
    ("services:restore", [*PROJECT, "gone"], "get", MANAGERS),
    ("services:restore", [*PROJECT, "gone"], "post", with_status(422, MANAGERS)),
    ("services:drill", SERVICE, "post", with_status(302, OPERATORS)),
    ("services:clean-up", SERVICE, "post", with_status(302, OPERATORS)),
    ("services:operation", REQUEST, "get", READERS),
    ("services:cancel", REQUEST, "post", (302, 302, 403, 403, 404, 302, 403)),
    ("services:fleet", [], "get", STAFF),
    ("services:fleet-csv", [], "get", STAFF),
    ("services:bulk-operation", [], "get", PROVIDERS),
    ("services:bulk-operation", [], "get", PROVIDERS, "type=Scale&organization=acme"),
    ("services:bulk-operation", [], "post", with_status(422, PROVIDERS)),
    ("services:comment", REQUEST, "post", with_status(422, OPERATORS)),
    ("services:clear-frozen", SERVICE, "post", (403, 403, 403, 403, 404, 302, 403)),
    ("approvals:schedule", [], "get", STAFF, "zone=Asia/Tokyo"),
    ("approvals:several", [], "get", PROVIDERS, "uid=grow&uid=shrink"),
    ("approvals:several", [], "post", with_status(422, PROVIDERS), "uid=grow"),
    ("approvals:inbox", [], "get", STAFF),
    ("approvals:history", [], "get", STAFF),
    ("approvals:review", REQUEST, "get", STAFF),
    ("approvals:review", REQUEST, "post", (403, 403, 403, 403, 403, 422, 403)),
]


def prepare(pages):
    orders, people = fleet.service(), pages.users
    degraded = fleet.degraded(fleet.service("sessions", "globex-web"))
    orders.set_condition(
        "StoragePressure", True, "Over80Percent", "Storage: 80% of 20 GiB has been reached."
    )
    annotations = {
        manifests.REASON: "Reads are slow at peak.",
        manifests.REQUESTED_BY: people["tenant"].subject,
    }
    deferred = {
        manifests.APPROVED: "true",
        manifests.DECIDED_BY: people["provider"].subject,
        manifests.WINDOW: "NextPlanWindow",
    }
    pages.put(
        catalog.to_manifest(orders),
        catalog.to_manifest(degraded),
        fleet.request(orders, 4, annotations, name="grow"),
        fleet.request(degraded, 2, name="shrink", risk="Medium", hours_ago=30),
        fleet.request(
            orders,
            5,
            annotations | deferred,
            name="later",
            phase="Pending",
            reason="AwaitingMaintenanceWindow",
        ),
    )
    gone = fleet.service("carts")
    gone.metadata.uid = "gone"
    pages.put(
        fleet.backup(gone, 30, until_hours_ago=4), fleet.backup(orders, 81, until_hours_ago=60)
    )
    retained = {"status": {"kept": describe_engine(gone).to_json()}}
    pages.put(fleet.deleted_service(gone) | retained, *fleet.access_objects(orders))
    pages.put(fleet.backup(orders, 33), fleet.backup(orders))
    for who, text in (
        ("provider", "Can this wait until Sunday?"),
        ("tenant", "The sale starts on Friday."),
    ):
        Comment.objects.create(operation_uid="grow", author=people[who], text=text, request_key=who)
