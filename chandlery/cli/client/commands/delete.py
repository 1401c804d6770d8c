from enum import StrEnum
from typing import Annotated

import typer

from chandlery.cli.client import options
from chandlery.cli.client.exits import Exit, Failure
from chandlery.cli.client.json_files import Json
from chandlery.cli.client.projects import handle_of, is_kept, open_project
from chandlery.cli.client.terminal import Format, confirm_by_name, done, emit
from chandlery.cli.client.waiting import until_gone
from chandlery.cli.client.wording import hyphenated


class Policy(StrEnum):
    RETAIN = "retain"
    SNAPSHOT_AND_DELETE = "snapshot-and-delete"
    DELETE = "delete"

    @property
    def api_value(self) -> str:
        return self.title().replace("-", "")


_KEPT = "Its engine keeps running, unmanaged, with its data and its passwords."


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
    """Delete a service, or remove a kept engine. Backups stay until they expire."""
    here = open_project(project)
    service = here.service(name)
    name, removal = service["name"], f"delete {service['uid']} --policy delete"
    if is_kept(service) and policy is not Policy.DELETE:
        message = f"{name} is no longer a service. {_KEPT} `chandlery {removal}` removes all that."
        raise Failure(Exit.NOT_FOUND, message)
    chosen = policy or Policy(hyphenated(service["deletionPolicy"]))

    def send(*, rehearsing: bool) -> Json:
        # With the tag, a namesake made while the question stood is not the one deleted.
        return here.api.send(
            "DELETE",
            here.path("services", handle_of(service)),
            etag=service["etag"],
            confirmation=name,
            policy=chosen.api_value,
            dry_run=rehearsing,
        )

    def consequence(answer: Json) -> str:
        if answer["keepsEngine"]:
            return _KEPT
        if chosen is Policy.DELETE:
            return "Its data is removed for good, with no final backup."
        if chosen is Policy.SNAPSHOT_AND_DELETE and answer["engineDetails"]:
            return f"Its data is removed, after a final backup. {answer['backupWarning']}".strip()
        return "It holds no data."

    if not (yes or dry_run):
        rehearsed = send(rehearsing=True)  # Nobody should confirm what will be refused anyway.
        verb = "stops managing" if rehearsed["keepsEngine"] else "deletes"
        confirm_by_name(name, f"This {verb} {name} in {here.name}. {consequence(rehearsed)}")
    accepted = send(rehearsing=dry_run)
    kept = accepted["keepsEngine"]
    if dry_run:
        outcome = "retained" if kept else "deleted"
        done(f"Dry run: {name} can be {outcome}. {consequence(accepted)} Nothing was changed.")
    else:
        done(f"Asked to {'stop managing' if kept else 'delete'} {name}. {consequence(accepted)}")
    if wait and not dry_run:
        until_gone(here, service, accepted, options.seconds_of(timeout))
        if kept:
            done(f"{name} is retained, and still running. `chandlery {removal}` removes it.")
        else:
            done(f"{name} is deleted.")
    emit(accepted, output, lambda: None)
