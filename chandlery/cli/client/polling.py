"""`--wait`: polls until a service or an operation is done, and prints its progress."""

import time
from collections.abc import Callable

from rich.text import Text

from chandlery.cli.client.errors import CliError, ExitCode
from chandlery.cli.client.formatters import colourize
from chandlery.cli.client.json_input import Json
from chandlery.cli.client.projects import ProjectClient, find_deletion_refusal, path_identifier
from chandlery.cli.client.terminal import get_console, safe_text

_MIN_POLL_SECONDS, _MAX_POLL_SECONDS = 0.25, 3.0
_PERMANENT_FAILURE_REASONS = (
    "BrokerRefused",
    "BrokerFailed",
    "SecretConflict",
    "SecretInvalid",
    "TransformFailed",
)


def wait_until_ready(project: ProjectClient, service: Json, seconds: float) -> Json:
    """Waits until a service is ready and has credentials, so that `env` can follow at once."""

    def ended(latest: Json) -> bool:
        name, phase = latest["name"], latest["phase"]
        if phase in ("Rejected", "Failed"):
            raise CliError(ExitCode.FAILED, f"{name} is {phase}: {latest['message']}")
        if (refusal := latest["editRefusal"]) and not latest["activity"]:
            raise CliError(ExitCode.FAILED, f"{name} runs on, but an edit was refused. {refusal}")
        if latest["activity"] or not (latest["ready"] or phase == "Hibernated"):
            return False
        connects = latest["ready"] and "connect" in project.rights
        return not connects or _is_credential_delivered(project, name)

    return _require_not_deleted(service, _poll(project, "services", service, ended, seconds))


def wait_until_delivered(
    project: ProjectClient, service: Json, binding: str, seconds: float
) -> None:
    def ended(latest: Json) -> bool:
        return _is_credential_delivered(project, path_identifier(latest), binding)

    _require_not_deleted(service, _poll(project, "services", service, ended, seconds))


def wait_until_finished(project: ProjectClient, operation: Json, seconds: float) -> Json:
    last = _poll(project, "operations", operation, lambda op: op["final"], seconds)
    final = _require_not_deleted(operation, last)
    if final["phase"] != "Succeeded":
        note = final["decisionNote"]
        suffix = f" Note: {note}" if note and note not in final["message"] else ""
        message = f"{final['title']}: {final['phase'].lower()}. {final['message']}{suffix}"
        raise CliError(ExitCode.FAILED, message, final["reason"])
    return final


def wait_until_deleted(
    project: ProjectClient, before: Json, accepted: Json, seconds: float
) -> None:
    """Waits until a service is gone. An old refusal that `before` carries does not count."""
    earlier, was_deleting = find_deletion_refusal(before), accepted["state"] == "Deleting"

    def ended(latest: Json) -> bool:
        nonlocal earlier
        refusal = find_deletion_refusal(latest)
        if refusal and (refusal != earlier or (was_deleting and latest["state"] != "Deleting")):
            message = f"{latest['name']} was not deleted. {refusal['message']}"
            raise CliError(ExitCode.FAILED, message, refusal["type"])
        earlier = refusal
        return False

    _poll(project, "services", accepted, ended, seconds)


def _is_credential_delivered(project: ProjectClient, name: str, only: str = "") -> bool:
    listed = project.list_all("services", name, "bindings")
    bindings = [binding for binding in listed if only in ("", binding["name"])]
    if not bindings or any(binding["delivered"] for binding in bindings):
        return True
    if all(binding["reason"] in _PERMANENT_FAILURE_REASONS for binding in bindings):
        message = f"{name} is ready, but has no credential. {bindings[0]['message']}"
        raise CliError(ExitCode.FAILED, message, bindings[0]["reason"])
    return False


def _require_not_deleted(first: Json, last: Json | None) -> Json:
    if last is None:
        raise CliError(ExitCode.FAILED, f"{first['name']} was deleted meanwhile.")
    return last


def _poll(
    project: ProjectClient,
    collection: str,
    first: Json,
    ended: Callable[[Json], bool],
    seconds: float,
) -> Json | None:
    """Polls an object until `ended`. Returns None if it is deleted, or replaced by a namesake."""
    began, pause, shown, name = time.monotonic(), _MIN_POLL_SECONDS, Text(), first["name"]
    path = project.path(collection, path_identifier(first))
    console = get_console(stderr=True)
    with console.status(safe_text(f"Waiting for {name}. Ctrl-C stops only this.", "dim")):
        while True:
            try:
                latest = project.api.get(path)
                if latest["uid"] != first["uid"]:
                    return None
                if ended(latest):
                    return latest
                progress = _format_progress(latest, first)
            except CliError as failure:
                if failure.code is ExitCode.NOT_FOUND:
                    return None
                if failure.code is not ExitCode.UNAVAILABLE:
                    raise
                progress = safe_text(failure, "yellow")  # The console may only be restarting.
            spent = time.monotonic() - began
            if progress != shown:
                shown, pause = progress, _MIN_POLL_SECONDS
                elapsed = f"{spent // 60:3.0f}:{int(spent % 60):02} "
                console.print(safe_text(elapsed, "dim"), progress)
            if spent >= seconds:
                message = f"Stopped waiting for {name} after {seconds:g} s. The work continues."
                raise CliError(ExitCode.TIMED_OUT, f"{message} {shown}")
            time.sleep(min(pause, seconds - spent))
            pause = min(pause * 1.25, _MAX_POLL_SECONDS)


def _format_progress(latest: Json, first: Json) -> Text:
    shown = next(iter(latest.get("activity", ())), latest)
    message = "Delivering its credential." if shown.get("ready") else shown["message"]
    # Until the controller has seen the request, the message is about what went before.
    if shown["state"] in ("Approved", "Deleting") and message == first["message"]:
        message = ""
    return Text.assemble(colourize(shown["state"]), safe_text(f": {message}" if message else ""))
