"""`--wait`: asking again until something has ended, and telling what changes meanwhile."""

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
    """Also until its credentials are there, so that `env` can follow at once."""

    def ended(now: Json) -> bool:
        if now["phase"] in ("Rejected", "Failed"):
            raise CliError(ExitCode.FAILED, f"{now['name']} is {now['phase']}: {now['message']}")
        if (refusal := now["editRefusal"]) and not now["activity"]:
            raise CliError(
                ExitCode.FAILED, f"{now['name']} runs on, but an edit was refused. {refusal}"
            )
        if now["activity"] or not (now["ready"] or now["phase"] == "Hibernated"):
            return False
        connects = now["ready"] and "connect" in project.rights
        return not connects or _is_credential_delivered(project, now["name"])

    return _require_not_deleted(service, _poll(project, "services", service, ended, seconds))


def wait_until_delivered(
    project: ProjectClient, service: Json, binding: str, seconds: float
) -> None:
    def ended(now: Json) -> bool:
        return _is_credential_delivered(project, path_identifier(now), binding)

    _require_not_deleted(service, _poll(project, "services", service, ended, seconds))


def wait_until_finished(project: ProjectClient, operation: Json, seconds: float) -> Json:
    last = _poll(project, "operations", operation, lambda now: now["final"], seconds)
    final = _require_not_deleted(operation, last)
    if final["phase"] != "Succeeded":
        note = final["decisionNote"]
        told = f" Note: {note}" if note and note not in final["message"] else ""
        message = f"{final['title']}: {final['phase'].lower()}. {final['message']}{told}"
        raise CliError(ExitCode.FAILED, message, final["reason"])
    return final


def wait_until_deleted(
    project: ProjectClient, before: Json, accepted: Json, seconds: float
) -> None:
    """`before` is the service as it was before the request: it may carry an earlier refusal."""
    earlier, was_deleting = find_deletion_refusal(before), accepted["state"] == "Deleting"

    def ended(now: Json) -> bool:
        nonlocal earlier
        refusal = find_deletion_refusal(now)
        if refusal and (refusal != earlier or (was_deleting and now["state"] != "Deleting")):
            message = f"{now['name']} was not deleted. {refusal['message']}"
            raise CliError(ExitCode.FAILED, message, refusal["type"])
        earlier = refusal
        return False

    _poll(project, "services", accepted, ended, seconds)


def _is_credential_delivered(project: ProjectClient, name: str, only: str = "") -> bool:
    bindings = [
        e for e in project.list_all("services", name, "bindings") if only in ("", e["name"])
    ]
    if not bindings or any(each["delivered"] for each in bindings):
        return True
    if all(each["reason"] in _PERMANENT_FAILURE_REASONS for each in bindings):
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
    """None once it is gone, or another has its name."""
    began, pause, told, name = time.monotonic(), _MIN_POLL_SECONDS, Text(), first["name"]
    path = project.path(collection, path_identifier(first))
    talk = get_console(stderr=True)
    with talk.status(safe_text(f"Waiting for {name}. Ctrl-C stops only this.", "dim")):
        while True:
            try:
                now = project.api.get(path)
                if now["uid"] != first["uid"]:
                    return None
                if ended(now):
                    return now
                news = _format_progress(now, first)
            except CliError as failure:
                if failure.code is ExitCode.NOT_FOUND:
                    return None
                if failure.code is not ExitCode.UNAVAILABLE:
                    raise
                news = safe_text(failure, "yellow")  # The console may only be restarting.
            spent = time.monotonic() - began
            if news != told:
                told, pause = news, _MIN_POLL_SECONDS
                talk.print(safe_text(f"{spent // 60:3.0f}:{int(spent % 60):02} ", "dim"), news)
            if spent >= seconds:
                message = f"Stopped waiting for {name} after {seconds:g} s. It goes on. {told}"
                raise CliError(ExitCode.TIMED_OUT, message)
            time.sleep(min(pause, seconds - spent))
            pause = min(pause * 1.25, _MAX_POLL_SECONDS)


def _format_progress(now: Json, first: Json) -> Text:
    shown = next(iter(now.get("activity", ())), now)
    message = "Delivering its credential." if shown.get("ready") else shown["message"]
    # Until the controller has seen the request, the message is about what went before.
    if shown["state"] in ("Approved", "Deleting") and message == first["message"]:
        message = ""
    return Text.assemble(colourize(shown["state"]), safe_text(f": {message}" if message else ""))
