"""`--wait`: asking again until something has ended, and telling what changes meanwhile."""

import time
from collections.abc import Callable

from rich.text import Text

from chandlery.cli.client.exits import Exit, Failure
from chandlery.cli.client.json_files import Json
from chandlery.cli.client.projects import Project, handle_of
from chandlery.cli.client.terminal import console, text
from chandlery.cli.client.wording import coloured

_FIRST_PAUSE, _LONGEST_PAUSE = 0.25, 3.0
_NEEDS_A_PERSON = (
    "BrokerRefused",
    "BrokerFailed",
    "SecretConflict",
    "SecretInvalid",
    "TransformFailed",
)


def until_ready(project: Project, service: Json, seconds: float) -> Json:
    """Also until its credentials are there, so that `env` can follow at once."""

    def ended(now: Json) -> bool:
        if now["phase"] in ("Rejected", "Failed"):
            raise Failure(Exit.FAILED, f"{now['name']} is {now['phase']}: {now['message']}")
        if (refusal := now["editRefusal"]) and not now["activity"]:
            raise Failure(Exit.FAILED, f"{now['name']} runs on, but an edit was refused. {refusal}")
        if now["activity"] or not (now["ready"] or now["phase"] == "Hibernated"):
            return False
        connects = now["ready"] and "connect" in project.rights
        return not connects or _delivered(project, now["name"])

    return _stayed(service, _follow(project, "services", service, ended, seconds))


def until_delivered(project: Project, service: Json, binding: str, seconds: float) -> None:
    def ended(now: Json) -> bool:
        return _delivered(project, handle_of(now), binding)

    _stayed(service, _follow(project, "services", service, ended, seconds))


def until_final(project: Project, operation: Json, seconds: float) -> Json:
    last = _follow(project, "operations", operation, lambda now: now["final"], seconds)
    final = _stayed(operation, last)
    if final["phase"] != "Succeeded":
        note = final["decisionNote"]
        told = f" Note: {note}" if note and note not in final["message"] else ""
        message = f"{final['title']}: {final['phase'].lower()}. {final['message']}{told}"
        raise Failure(Exit.FAILED, message, final["reason"])
    return final


def until_gone(project: Project, before: Json, accepted: Json, seconds: float) -> None:
    """`before` is the service as it was before the request: it may carry an earlier refusal."""
    earlier, was_deleting = _refusal(before), accepted["state"] == "Deleting"

    def ended(now: Json) -> bool:
        nonlocal earlier
        refusal = _refusal(now)
        if refusal and (refusal != earlier or (was_deleting and now["state"] != "Deleting")):
            message = f"{now['name']} was not deleted. {refusal['message']}"
            raise Failure(Exit.FAILED, message, refusal["type"])
        earlier = refusal
        return False

    _follow(project, "services", accepted, ended, seconds)


def _refusal(service: Json) -> Json | None:
    holding = (each for each in service["conditions"] if each["status"] == "True")
    return next((each for each in holding if each["type"] == "DeletionRefused"), None)


def _delivered(project: Project, name: str, only: str = "") -> bool:
    bindings = [
        e for e in project.list_all("services", name, "bindings") if only in ("", e["name"])
    ]
    if not bindings or any(each["delivered"] for each in bindings):
        return True
    if all(each["reason"] in _NEEDS_A_PERSON for each in bindings):
        message = f"{name} is ready, but has no credential. {bindings[0]['message']}"
        raise Failure(Exit.FAILED, message, bindings[0]["reason"])
    return False


def _stayed(first: Json, last: Json | None) -> Json:
    if last is None:
        raise Failure(Exit.FAILED, f"{first['name']} was deleted meanwhile.")
    return last


def _follow(
    project: Project, collection: str, first: Json, ended: Callable[[Json], bool], seconds: float
) -> Json | None:
    """None once it is gone, or another has its name."""
    began, pause, told, name = time.monotonic(), _FIRST_PAUSE, Text(), first["name"]
    path = project.path(collection, handle_of(first))
    talk = console(stderr=True)
    with talk.status(text(f"Waiting for {name}. Ctrl-C stops only this.", "dim")):
        while True:
            try:
                now = project.api.get(path)
                if now["uid"] != first["uid"]:
                    return None
                if ended(now):
                    return now
                news = _progress(now, first)
            except Failure as failure:
                if failure.code is Exit.NOT_FOUND:
                    return None
                if failure.code is not Exit.UNAVAILABLE:
                    raise
                news = text(failure, "yellow")  # The console may only be restarting.
            spent = time.monotonic() - began
            if news != told:
                told, pause = news, _FIRST_PAUSE
                talk.print(text(f"{spent // 60:3.0f}:{int(spent % 60):02} ", "dim"), news)
            if spent >= seconds:
                message = f"Stopped waiting for {name} after {seconds:g} s. It goes on. {told}"
                raise Failure(Exit.TIMED_OUT, message)
            time.sleep(min(pause, seconds - spent))
            pause = min(pause * 1.25, _LONGEST_PAUSE)


def _progress(now: Json, first: Json) -> Text:
    shown = next(iter(now.get("activity", ())), now)
    message = "Delivering its credential." if shown.get("ready") else shown["message"]
    # Until the controller has seen the request, the message is about what went before.
    if shown["state"] in ("Approved", "Deleting") and message == first["message"]:
        message = ""
    return Text.assemble(coloured(shown["state"]), text(f": {message}" if message else ""))
