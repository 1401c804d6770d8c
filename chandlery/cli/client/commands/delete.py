from enum import StrEnum
from typing import Annotated

import typer

from chandlery.cli.client import options
from chandlery.cli.client.errors import CliError, ExitCode
from chandlery.cli.client.formatters import to_kebab_case
from chandlery.cli.client.json_input import Json
from chandlery.cli.client.polling import wait_until_deleted
from chandlery.cli.client.projects import is_retained, path_identifier, resolve_project
from chandlery.cli.client.terminal import OutputFormat, confirm_by_name, print_result, print_success


class DeletionPolicyChoice(StrEnum):
    RETAIN = "retain"
    SNAPSHOT_AND_DELETE = "snapshot-and-delete"
    DELETE = "delete"

    @property
    def api_value(self) -> str:
        return self.title().replace("-", "")


_RETAINED_MESSAGE = "Its engine keeps running, unmanaged, with its data and its passwords."


def delete(
    name: options.ServiceName,
    *,
    policy: Annotated[
        DeletionPolicyChoice | None,
        typer.Option(
            "--policy",
            metavar="POLICY",
            case_sensitive=False,
            help="For its data: retain, snapshot-and-delete or delete. Default: the service's own.",
        ),
    ] = None,
    yes: options.Yes = False,
    project: options.ProjectOption = None,
    wait: options.Wait = False,
    timeout: options.Timeout = options.DEFAULT_TIMEOUT,
    dry_run: options.DryRun = False,
    output: options.Output = OutputFormat.TABLE,
) -> None:
    """Delete a service, or remove a retained engine. Backups stay until they expire."""
    here = resolve_project(project)
    service = here.get_service(name)
    name, removal = service["name"], f"delete {service['uid']} --policy delete"
    if is_retained(service) and policy is not DeletionPolicyChoice.DELETE:
        message = (
            f"{name} is no longer a service. {_RETAINED_MESSAGE}"
            f" `chandlery {removal}` removes all that."
        )
        raise CliError(ExitCode.NOT_FOUND, message)
    chosen = policy or DeletionPolicyChoice(to_kebab_case(service["deletionPolicy"]))

    def send(*, rehearsing: bool) -> Json:
        # With the tag, a namesake made while the question stood is not the one deleted.
        return here.api.send(
            "DELETE",
            here.path("services", path_identifier(service)),
            etag=service["etag"],
            confirmation=name,
            policy=chosen.api_value,
            dry_run=rehearsing,
        )

    def consequence(answer: Json) -> str:
        if answer["keepsEngine"]:
            return _RETAINED_MESSAGE
        if chosen is DeletionPolicyChoice.DELETE:
            return "Its data is removed for good, with no final backup."
        if chosen is DeletionPolicyChoice.SNAPSHOT_AND_DELETE and answer["engineDetails"]:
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
        print_success(
            f"Dry run: {name} can be {outcome}. {consequence(accepted)} Nothing was changed."
        )
    else:
        print_success(
            f"Asked to {'stop managing' if kept else 'delete'} {name}. {consequence(accepted)}"
        )
    if wait and not dry_run:
        wait_until_deleted(here, service, accepted, options.parse_timeout(timeout))
        if kept:
            print_success(
                f"{name} is retained, and still running. `chandlery {removal}` removes it."
            )
        else:
            print_success(f"{name} is deleted.")
    print_result(accepted, output, lambda: None)
