"""Access rows for the catalog, services, operations and approvals."""

from chandlery.controller.reconcilers.retained_engines import describe_engine
from services.models import Comment
from tests.console.access.roles import (
    MANAGED,
    OPERATED,
    PROJECT,
    PROVIDERS,
    REQUEST,
    SEEN,
    SERVICE,
    STAFF,
    ending,
)
from tests.helpers import catalog, fleet, manifests

ROWS = [
    ("catalog:index", PROJECT, "get", SEEN),
    ("catalog:plan", [*PROJECT, "postgresql-production"], "get", SEEN),
    ("catalog:usage", PROJECT, "get", SEEN),
    ("catalog:usage-csv", PROJECT, "get", SEEN),
    ("catalog:all-usage", [], "get", STAFF),
    ("catalog:all-usage-csv", [], "get", STAFF),
    ("catalog:overview", [], "get", STAFF),
    ("catalog:revisions", ["postgresql-production"], "get", STAFF),
    ("catalog:adopt", ["postgresql-production"], "post", (403, 403, 403, 403, 403, 302, 403)),
    ("services:list", PROJECT, "get", SEEN),
    ("services:operations", PROJECT, "get", SEEN),
    ("services:create", PROJECT, "get", MANAGED),
    ("services:create", PROJECT, "post", (422, 422, 403, 403, 404, 403, 403)),
    ("services:detail", SERVICE, "get", SEEN),
    ("services:detail", [*PROJECT, "gone"], "get", SEEN),
    ("services:service-operations", SERVICE, "get", SEEN),
    ("services:backups", SERVICE, "get", SEEN),
    ("services:yaml", SERVICE, "get", SEEN),
    ("services:edit-yaml", SERVICE, "get", MANAGED),
    ("services:edit-yaml", SERVICE, "post", ending(422, MANAGED)),
    ("services:metrics", SERVICE, "get", SEEN),
    ("services:logs", SERVICE, "get", MANAGED),
    ("support:events", SERVICE, "get", SEEN),
    ("services:access", SERVICE, "get", (200, 200, 200, 200, 404, 403, 403)),
    ("services:reveal-superuser", SERVICE, "post", (422, 422, 422, 403, 404, 403, 403)),
    ("services:add-access", [*SERVICE, "user"], "get", MANAGED),
    ("services:add-access", [*SERVICE, "policy"], "get", MANAGED),
    ("services:add-access", [*SERVICE, "binding"], "get", MANAGED),
    ("services:edit-access", [*SERVICE, "binding", "storefront"], "get", MANAGED),
    ("services:add-access", [*SERVICE, "binding"], "post", ending(422, MANAGED)),
    ("services:edit-access", [*SERVICE, "user", "reports"], "post", ending(422, MANAGED)),
    (
        "services:edit-access",
        [*SERVICE, "policy", "monthly"],
        "get",
        (200, 200, 200, 403, 404, 403, 403),
    ),
    ("services:remove-access", [*SERVICE, "policy", "monthly"], "get", MANAGED),
    ("services:remove-access", [*SERVICE, "user", "reports"], "post", ending(422, MANAGED)),
    ("services:purge", [*PROJECT, "gone"], "get", (200, 403, 403, 403, 404, 403, 403)),
    ("services:purge", [*PROJECT, "gone"], "post", (422, 403, 403, 403, 404, 403, 403)),
    ("services:certificate", SERVICE, "get", (200, 200, 200, 200, 404, 403, 403)),
    ("services:reveal", SERVICE, "post", (422, 422, 422, 403, 404, 403, 403)),
    ("services:reveal", SERVICE, "get", (405,) * 7),
    ("services:create-credential", SERVICE, "post", (302, 302, 403, 403, 404, 403, 403)),
    ("services:settings", SERVICE, "get", MANAGED),
    ("services:settings", SERVICE, "post", (422, 422, 403, 403, 404, 403, 403)),
    ("services:delete", SERVICE, "get", MANAGED),
    ("services:delete", SERVICE, "post", (422, 422, 403, 403, 404, 403, 403)),
    ("services:request-operation", [*SERVICE, "Scale"], "get", (200, 200, 403, 403, 404, 200, 403)),
    (
        "services:request-operation",
        [*SERVICE, "Scale"],
        "post",
        (422, 422, 403, 403, 404, 422, 403),
    ),
    ("services:request-operation", [*SERVICE, "Resize"], "get", OPERATED),
    ("services:request-operation", [*SERVICE, "UpdateParameters"], "get", OPERATED),
    ("services:request-operation", [*SERVICE, "Failover"], "get", OPERATED),
    ("services:request-operation", [*SERVICE, "RestoreInPlace"], "get", OPERATED),
    ("services:deleted", PROJECT, "get", SEEN),
    ("services:restore", [*PROJECT, "gone"], "get", MANAGED),
    ("services:restore", [*PROJECT, "gone"], "post", ending(422, MANAGED)),
    ("services:drill", SERVICE, "post", ending(302, OPERATED)),
    ("services:operation", REQUEST, "get", SEEN),
    ("services:cancel", REQUEST, "post", (302, 302, 403, 403, 404, 302, 403)),
    ("services:fleet", [], "get", STAFF),
    ("services:fleet-csv", [], "get", STAFF),
    ("services:bulk-operation", [], "get", PROVIDERS),
    ("services:bulk-operation", [], "get", PROVIDERS, "type=Scale&organization=acme"),
    ("services:bulk-operation", [], "post", ending(422, PROVIDERS)),
    ("services:comment", REQUEST, "post", ending(422, OPERATED)),
    ("services:clear-frozen", SERVICE, "post", (403, 403, 403, 403, 404, 302, 403)),
    ("approvals:schedule", [], "get", STAFF, "zone=Asia/Tokyo"),
    ("approvals:several", [], "get", PROVIDERS, "uid=grow&uid=shrink"),
    ("approvals:several", [], "post", ending(422, PROVIDERS), "uid=grow"),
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
        catalog.whole(orders),
        catalog.whole(degraded),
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
    pages.put(fleet.left_by(gone) | retained, *fleet.access_to(orders))
    pages.put(fleet.backup(orders, 33), fleet.backup(orders))
    for who, text in (
        ("provider", "Can this wait until Sunday?"),
        ("tenant", "The sale starts on Friday."),
    ):
        Comment.objects.create(operation_uid="grow", author=people[who], text=text, request_key=who)
