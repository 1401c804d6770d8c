"""The project that a command works in, and finding things in it by name."""

from collections.abc import Iterable
from dataclasses import dataclass
from difflib import get_close_matches

from chandlery.cli.client.api import Api, path_of
from chandlery.cli.client.exits import Exit, Failure
from chandlery.cli.client.json_files import Json
from chandlery.cli.client.logins import current_login


@dataclass(frozen=True)
class Project:
    api: Api
    name: str

    @property
    def rights(self) -> list[str]:
        """Empty for staff, who are no members."""
        own = (each for each in self.api.me["projects"] if each["name"] == self.name)
        return next((each["rights"] for each in own), [])

    def path(self, *steps: str) -> str:
        return path_of("projects", self.name, *steps)

    def list_all(self, *steps: str, **query: object) -> list[Json]:
        try:
            return self.api.list_all(self.path(*steps), **query)
        except Failure as failure:
            if failure.code is not Exit.NOT_FOUND or len(steps) > 1 or query:
                raise
            raise missing(
                "project of yours", self.name, names(self.api.me["projects"])
            ) from failure

    def service(self, name: str) -> Json:
        """Returns the service of that name, or else the engine that was kept under it."""
        if found := self.find_service(name):
            return found
        listed = self.list_all("services")
        kept = [each for each in listed if each["name"] == name and is_kept(each)]
        if len(kept) > 1:
            uids = ", ".join(each["uid"] for each in kept)
            raise Failure(Exit.USAGE, f"Several kept engines are named {name}. Give a UID: {uids}.")
        if not kept:
            raise missing(f"service in {self.name}", name, names(listed))
        return kept[0]

    def find_service(self, handle: str) -> Json | None:
        try:
            return self.api.get(self.path("services", handle))
        except Failure as failure:
            if failure.code is not Exit.NOT_FOUND:
                raise
        return None

    def managed_service(self, name: str) -> Json:
        if is_kept(service := self.service(name)):
            raise Failure(Exit.NOT_FOUND, f"{name} is no longer a service. {service['message']}")
        return service

    def plan(self, name: str) -> Json:
        try:
            return self.api.get(self.path("catalog", name))
        except Failure as failure:
            if failure.code is not Exit.NOT_FOUND:
                raise
        raise missing(f"plan in {self.name}", name, names(self.list_all("catalog")))


def open_project(named: str | None, api: Api | None = None) -> Project:
    api = api or Api(current_login())
    if name := (named or "").strip() or api.login.project:
        return Project(api, name.replace("/", "-"))
    theirs = names(api.me["projects"])
    if len(theirs) != 1:
        choices = f" Yours: {', '.join(theirs)}." if theirs else ""
        message = f"Name a project with --project, or with `chandlery project NAME`.{choices}"
        raise Failure(Exit.USAGE, message)
    return Project(api, theirs[0])


def is_kept(service: Json) -> bool:
    return bool(service["phase"] == "Retained")


def handle_of(service: Json) -> str:
    """Returns what stands for it in paths. A kept engine's name may belong to a new service."""
    return str(service["uid" if is_kept(service) else "name"])


def names(items: Iterable[Json]) -> list[str]:
    return [each["name"] for each in items]


def missing(what: str, name: str, known: list[str]) -> Failure:
    typed = name.lower()
    close = [each for each in known if typed in each][:3] or get_close_matches(typed, known, 3)
    hint = f" Did you mean {' or '.join(close)}?" if close else ""
    return Failure(Exit.NOT_FOUND, f"No {what} is named “{name}”.{hint}")
