from enum import StrEnum
from typing import Annotated

import typer

from cli.client import options
from cli.client.projects import open_project
from cli.client.terminal import Format, confirm_by_name, done, emit
from cli.client.waiting import until_gone
from cli.client.wording import hyphenated


class Policy(StrEnum):
    RETAIN = "retain"
    SNAPSHOT_AND_DELETE = "snapshot-and-delete"
    DELETE = "delete"

    @property
    def in_api(self) -> str:
        return self.title().replace("-", "")


_CONSEQUENCES = {
    Policy.RETAIN: "Its engine and data are kept, and go on running unmanaged (--policy retain).",
    Policy.SNAPSHOT_AND_DELETE: "Its data is removed, after a final backup.",
    Policy.DELETE: "Its data is removed for good, with no final backup.",
}


def delete(
    name: options.ServiceName,
    *,
    policy: Annotated[
        Policy | None,
        typer.Option(
            "--policy",
            metavar="POLICY",
            case_sensitive=False,
            help="For its data: retain, snapshot-and-delete or delete. Default: the service's own.",
        ),
    ] = None,
    yes: options.Yes = False,
    project: options.InProject = None,
    wait: options.Wait = False,
    timeout: options.Timeout = options.USUAL_TIMEOUT,
    dry_run: options.DryRun = False,
    output: options.Output = Format.TABLE,
) -> None:
    """Delete a service. Its backups stay until they expire."""
    here = open_project(project)
    service = here.service(name)
    chosen = policy or Policy(hyphenated(service["deletionPolicy"]))
    consequence = _CONSEQUENCES[chosen]

    def send(*, rehearsing: bool) -> dict[str, object]:
        # With the tag, a namesake made while the question stood is not the one deleted.
        return here.api.send(
            "DELETE",
            here.path("services", name),
            etag=service["etag"],
            confirmation=name,
            policy=chosen.in_api,
            dry_run=rehearsing,
        )

    if not (yes or dry_run):
        send(rehearsing=True)  # Nobody should confirm what will be refused anyway.
        confirm_by_name(name, f"This deletes {name} in {here.name}. {consequence}")
    accepted = send(rehearsing=dry_run)
    if dry_run:
        done(f"Dry run: {name} can be deleted. {consequence} Nothing was changed.")
    else:
        done(f"Asked to delete {name}. {consequence}")
    if wait and not dry_run:
        until_gone(here, service, accepted, options.seconds_of(timeout))
        done(f"{name} is deleted.")
    emit(accepted, output, lambda: None)
