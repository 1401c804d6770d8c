"""The project that a command works in, and finding things in it by name."""

from collections.abc import Iterable
from dataclasses import dataclass
from difflib import get_close_matches

from cli.client.api import Api, path_of
from cli.client.exits import Exit, Failure
from cli.client.json_files import Json
from cli.client.logins import current_login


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

    def every(self, *steps: str, **query: object) -> list[Json]:
        try:
            return self.api.every(self.path(*steps), **query)
        except Failure as failure:
            if failure.code is not Exit.NOT_FOUND or len(steps) > 1 or query:
                raise
            raise missing(
                "project of yours", self.name, names(self.api.me["projects"])
            ) from failure

    def service(self, name: str) -> Json:
        return self._one("services", "service", name)

    def plan(self, name: str) -> Json:
        return self._one("catalog", "plan", name)

    def _one(self, collection: str, noun: str, name: str) -> Json:
        try:
            return self.api.get(self.path(collection, name))
        except Failure as failure:
            if failure.code is not Exit.NOT_FOUND:
                raise
        raise missing(f"{noun} in {self.name}", name, names(self.every(collection)))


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


def names(items: Iterable[Json]) -> list[str]:
    return [each["name"] for each in items]


def missing(what: str, name: str, known: list[str]) -> Failure:
    typed = name.lower()
    close = [each for each in known if typed in each][:3] or get_close_matches(typed, known, 3)
    hint = f" Did you mean {' or '.join(close)}?" if close else ""
    return Failure(Exit.NOT_FOUND, f"No {what} is named “{name}”.{hint}")
