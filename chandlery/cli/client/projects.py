"""The project that a command works in, and finding things in it by name."""

from collections.abc import Iterable
from dataclasses import dataclass
from difflib import get_close_matches

from chandlery.cli.client.api import ApiClient, build_path
from chandlery.cli.client.errors import CliError, ExitCode
from chandlery.cli.client.json_input import Json
from chandlery.cli.client.logins import current_login


@dataclass(frozen=True)
class ProjectClient:
    api: ApiClient
    name: str

    @property
    def rights(self) -> list[str]:
        """Empty for staff, who are no members."""
        own = (each for each in self.api.me["projects"] if each["name"] == self.name)
        return next((each["rights"] for each in own), [])

    def path(self, *steps: str) -> str:
        return build_path("projects", self.name, *steps)

    def list_all(self, *steps: str, **query: object) -> list[Json]:
        try:
            return self.api.list_all(self.path(*steps), **query)
        except CliError as failure:
            if failure.code is not ExitCode.NOT_FOUND or len(steps) > 1 or query:
                raise
            raise not_found_error(
                "project of yours", self.name, get_names(self.api.me["projects"])
            ) from failure

    def get_service(self, name: str) -> Json:
        """Returns the service of that name, or else the engine that was kept under it."""
        if found := self.find_service(name):
            return found
        listed = self.list_all("services")
        kept = [each for each in listed if each["name"] == name and is_retained(each)]
        if len(kept) > 1:
            uids = ", ".join(each["uid"] for each in kept)
            raise CliError(
                ExitCode.USAGE, f"Several retained engines are named {name}. Give a UID: {uids}."
            )
        if not kept:
            raise not_found_error(f"service in {self.name}", name, get_names(listed))
        return kept[0]

    def find_service(self, handle: str) -> Json | None:
        try:
            return self.api.get(self.path("services", handle))
        except CliError as failure:
            if failure.code is not ExitCode.NOT_FOUND:
                raise
        return None

    def get_managed_service(self, name: str) -> Json:
        if is_retained(service := self.get_service(name)):
            raise CliError(
                ExitCode.NOT_FOUND, f"{name} is no longer a service. {service['message']}"
            )
        return service

    def get_plan(self, name: str) -> Json:
        try:
            return self.api.get(self.path("catalog", name))
        except CliError as failure:
            if failure.code is not ExitCode.NOT_FOUND:
                raise
        raise not_found_error(f"plan in {self.name}", name, get_names(self.list_all("catalog")))


def resolve_project(named: str | None, api: ApiClient | None = None) -> ProjectClient:
    api = api or ApiClient(current_login())
    if name := (named or "").strip() or api.login.project:
        return ProjectClient(api, name.replace("/", "-"))
    theirs = get_names(api.me["projects"])
    if len(theirs) != 1:
        choices = f" Yours: {', '.join(theirs)}." if theirs else ""
        message = f"Name a project with --project, or with `chandlery project NAME`.{choices}"
        raise CliError(ExitCode.USAGE, message)
    return ProjectClient(api, theirs[0])


def find_deletion_refusal(service: Json) -> Json | None:
    """Returns the condition that says why the service was not deleted, if it holds."""
    holding = (condition for condition in service["conditions"] if condition["status"] == "True")
    return next((found for found in holding if found["type"] == "DeletionRefused"), None)


def is_retained(service: Json) -> bool:
    return bool(service["phase"] == "Retained")


def path_identifier(service: Json) -> str:
    """Returns what stands for it in paths. A retained engine's name may belong to a new service."""
    return str(service["uid" if is_retained(service) else "name"])


def get_names(items: Iterable[Json]) -> list[str]:
    return [each["name"] for each in items]


def not_found_error(what: str, name: str, known: list[str]) -> CliError:
    typed = name.lower()
    close = [each for each in known if typed in each][:3] or get_close_matches(typed, known, 3)
    hint = f" Did you mean {' or '.join(close)}?" if close else ""
    return CliError(ExitCode.NOT_FOUND, f"No {what} is named “{name}”.{hint}")
