"""`chandlery delete`: deletes a service, or removes a retained engine."""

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


_RETAINED_MESSAGE = "The engine keeps running, unmanaged, with its data and its passwords."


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
    client = resolve_project(project)
    service = client.get_service(name)
    name, removal = service["name"], f"delete {service['uid']} --policy delete"
    if is_retained(service) and policy is not DeletionPolicyChoice.DELETE:
        message = (
            f"{name} is no longer a service. {_RETAINED_MESSAGE}"
            f" `chandlery {removal}` removes all that."
        )
        raise CliError(ExitCode.NOT_FOUND, message)
    chosen = policy or DeletionPolicyChoice(to_kebab_case(service["deletionPolicy"]))

    def send(*, dry_run: bool) -> Json:
        # The ETag protects a service of the same name that was created during the prompt.
        return client.api.send(
            "DELETE",
            client.path("services", path_identifier(service)),
            etag=service["etag"],
            confirmation=name,
            policy=chosen.api_value,
            dry_run=dry_run,
        )

    def consequence(result: Json) -> str:
        if result["keepsEngine"]:
            return _RETAINED_MESSAGE
        if chosen is DeletionPolicyChoice.DELETE:
            return "The data is removed for good, with no final backup."
        if chosen is DeletionPolicyChoice.SNAPSHOT_AND_DELETE and result["engineDetails"]:
            return f"The data is removed, after a final backup. {result['backupWarning']}".strip()
        return "The service holds no data."

    if not (yes or dry_run):
        preview = send(dry_run=True)  # Nobody should confirm what will be refused anyway.
        verb = "stops managing" if preview["keepsEngine"] else "deletes"
        confirm_by_name(name, f"This {verb} {name} in {client.name}. {consequence(preview)}")
    accepted = send(dry_run=dry_run)
    retained, effect = accepted["keepsEngine"], consequence(accepted)
    if dry_run:
        outcome = "retained" if retained else "deleted"
        print_success(f"Dry run: {name} can be {outcome}. {effect} Nothing was changed.")
    else:
        print_success(f"Asked to {'stop managing' if retained else 'delete'} {name}. {effect}")
    if wait and not dry_run:
        wait_until_deleted(client, service, accepted, options.parse_timeout(timeout))
        kept = f"is retained, and still running. `chandlery {removal}` removes it."
        print_success(f"{name} {kept}" if retained else f"{name} is deleted.")
    print_result(accepted, output, lambda: None)
