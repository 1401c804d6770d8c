"""Access rows for tenant registries and their templates."""

from tests.console.access.people import ADMINS, both, button, form
from tests.console.access.roles import PROJECT, READERS, with_status
from tests.registry import mirrored

_CRM, _APP = [*PROJECT, "crm"], [*PROJECT, "app"]

ROWS = [
    ("registries:list", PROJECT, "get", READERS),
    ("registries:detail", _CRM, "get", READERS),
    ("registries:template", _APP, "get", READERS),
    ("registries:tenant", [*PROJECT, "oak-app"], "get", READERS),
    *form("registries:new", PROJECT, ADMINS),
    ("registries:edit", _CRM, "post", with_status(422, ADMINS)),
    *button("registries:sync", _CRM, with_status(302, ADMINS)),
    *both("registries:held", _CRM, READERS, with_status(422, ADMINS)),
    ("registries:delete", _CRM, "post", with_status(422, ADMINS)),
    *form("registries:new-template", _CRM, ADMINS),
    ("registries:edit-template", _APP, "post", with_status(422, ADMINS)),
    ("registries:delete-template", _APP, "post", with_status(422, ADMINS)),
    ("registries:preview", _APP, "post", with_status(422, READERS)),
]


def prepare(pages):
    leaving = ("ash", "elm", "fir", "yew")
    duplicate = {"uid": "birch", "reason": "DuplicateID", "message": "2 active rows have this ID."}
    pages.put(
        mirrored.registry(
            "crm",
            desired=2,
            activeRows=2,
            heldRemovals=mirrored.held(*(f"{uid}-app" for uid in leaving), of=5),
            rowProblems=[duplicate],
            rowProblemCount=1,
        ),
        mirrored.registry("billing", "Could not connect to db.shop.example: timed out."),
        mirrored.template("app", "crm"),
        mirrored.template("mail", "old", "The project has no TenantRegistry old."),
        mirrored.tenant("oak", failure="The object was not ready within 300 s.", service="orders"),
        *map(mirrored.tenant, leaving),
    )
