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
        """The user's rights in the project. Empty for staff, who are not members."""
        projects = self.api.me["projects"]
        return next((project["rights"] for project in projects if project["name"] == self.name), [])

    def path(self, *segments: str) -> str:
        return build_path("projects", self.name, *segments)

    def list_all(self, *segments: str, **query: object) -> list[Json]:
        try:
            return self.api.list_all(self.path(*segments), **query)
        except CliError as failure:
            if failure.code is not ExitCode.NOT_FOUND or len(segments) > 1 or query:
                raise
            known = get_names(self.api.me["projects"])
            raise not_found_error("project of yours", self.name, known) from failure

    def get_service(self, name: str) -> Json:
        """Returns the service of that name, or else the retained engine of that name."""
        if service := self.find_service(name):
            return service
        services = self.list_all("services")
        retained = [item for item in services if item["name"] == name and is_retained(item)]
        if len(retained) > 1:
            uids = ", ".join(item["uid"] for item in retained)
            raise CliError(
                ExitCode.USAGE, f"Several retained engines are named {name}. Give a UID: {uids}."
            )
        if not retained:
            raise not_found_error(f"service in {self.name}", name, get_names(services))
        return retained[0]

    def find_service(self, identifier: str) -> Json | None:
        try:
            return self.api.get(self.path("services", identifier))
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


def resolve_project(project: str | None, api: ApiClient | None = None) -> ProjectClient:
    api = api or ApiClient(current_login())
    if name := (project or "").strip() or api.login.project:
        return ProjectClient(api, name.replace("/", "-"))
    names = get_names(api.me["projects"])
    if len(names) != 1:
        choices = f" Yours: {', '.join(names)}." if names else ""
        message = f"Name a project with --project, or with `chandlery project NAME`.{choices}"
        raise CliError(ExitCode.USAGE, message)
    return ProjectClient(api, names[0])


def find_deletion_refusal(service: Json) -> Json | None:
    """Returns the condition that says why the service was not deleted, if it holds."""
    holding = (condition for condition in service["conditions"] if condition["status"] == "True")
    return next((item for item in holding if item["type"] == "DeletionRefused"), None)


def is_retained(service: Json) -> bool:
    return bool(service["phase"] == "Retained")


def path_identifier(service: Json) -> str:
    """Returns a service's name, or a retained engine's UID, since its name may be in use again."""
    return str(service["uid" if is_retained(service) else "name"])


def get_names(items: Iterable[Json]) -> list[str]:
    return [item["name"] for item in items]


def not_found_error(what: str, name: str, known: list[str]) -> CliError:
    typed = name.lower()
    close = [other for other in known if typed in other][:3] or get_close_matches(typed, known, 3)
    hint = f" Did you mean {' or '.join(close)}?" if close else ""
    return CliError(ExitCode.NOT_FOUND, f"No {what} is named “{name}”.{hint}")
