import json
import os
import sys
from contextlib import suppress
from dataclasses import replace
from getpass import getpass
from typing import Annotated

import typer

from chandlery.cli.client import completion, logins
from chandlery.cli.client.api import Api
from chandlery.cli.client.exits import Exit, Failure
from chandlery.cli.client.options import Output
from chandlery.cli.client.projects import names, open_project
from chandlery.cli.client.terminal import Format, ask, done, emit, say, suggest, table, text
from chandlery.cli.client.wording import when


def login(
    url: Annotated[
        str | None,
        typer.Argument(metavar="[URL]", envvar=logins.URL, help="The console's address."),
    ] = None,
    *,
    project: Annotated[
        str | None, typer.Option("--project", "-p", metavar="NAME", help="Your default project.")
    ] = None,
) -> None:
    """Store a console's address and your API token.

    The token is taken from CHANDLERY_TOKEN, or from a pipe, or else asked for.
    """
    earlier = None
    with suppress(Failure):  # Logging in is how a damaged file is mended.
        earlier = logins.stored_login()
    typed = url or (earlier and earlier.url) or (sys.stdin.isatty() and ask("Console's address: "))
    address = logins.console_url(typed or "")
    if logins.travels_in_clear(address):
        say(text(f"{address} is not HTTPS: your token and passwords travel unencrypted.", "yellow"))
    api = Api(logins.Login(address, logins.clean_token(_token_for(address))))
    if "projects" not in api.me:
        raise Failure(Exit.UNAVAILABLE, f"{address} does not answer as Chandlery does.")
    theirs, token = names(api.me["projects"]), api.me["token"]
    default = theirs[0] if len(theirs) == 1 else ""
    if project:
        default = _existing(api, project)
    elif earlier and earlier.url == address and earlier.project in theirs:
        default = earlier.project
    logins.store(replace(api.login, project=default))
    done(f"Logged in to {address} as {api.me['name']}{default and f', in project {default}'}.")
    scopes = ", ".join(token["scopes"])
    say(text(f"  Token “{token['name']}”: {scopes}. Expires {when(token['expiresAt'])}.", "dim"))
    if api.me["staffRole"]:
        suggest(("See what waits", "approvals list"), ("See the fleet", "list"))
    elif default:
        suggest(("See what is on offer", "marketplace"), ("See your services", "list"))
    else:
        suggest(("Choose a project", "project"))


def logout() -> None:
    """Forget the stored token. It stays valid until you revoke it in the console."""
    path = logins.login_file()
    if not path.exists():
        say("You were not logged in.")
        return
    path.unlink()
    done("Logged out. The token stays valid until you revoke it in the console.")


def project(
    name: Annotated[
        str | None,
        typer.Argument(
            metavar="[NAME]", help="Make this the default.", autocompletion=completion.projects
        ),
    ] = None,
    *,
    output: Output = Format.TABLE,
) -> None:
    """List your projects, or choose the default."""
    api = Api(logins.current_login())
    if name:
        if os.environ.get(logins.TOKEN, "").strip():
            raise Failure(Exit.USAGE, f"With {logins.TOKEN}, set {logins.PROJECT} instead.")
        logins.store(chosen := replace(api.login, project=_existing(api, name)))
        done(f"Your default project is {chosen.project}.")
        return
    theirs, default = api.me["projects"], os.environ.get(logins.PROJECT) or api.login.project
    say(text(f"{api.me['name']} at {api.login.url}", "dim"))
    rows = [
        (each["name"], each["title"], each["role"], "yes" if each["name"] == default else "")
        for each in theirs
    ]
    emit(theirs, output, lambda: table(("Project", "Title", "Role", "Default"), rows))


def _existing(api: Api, name: str) -> str:
    """Staff are members of none, and may choose any."""
    chosen = open_project(name, api)
    chosen.list_all("catalog")
    return chosen.name


def _token_for(address: str) -> str:
    if token := os.environ.get(logins.TOKEN, "").strip():
        return token
    if sys.stdin.isatty():
        say("Make a token at ", text(f"{address}/account/tokens/", "cyan"))
        return getpass("Token (it stays hidden): ")
    piped = sys.stdin.buffer.read(4096)
    # Windows saves a byte order mark, or UTF-16.
    return piped.decode(json.detect_encoding(piped), "replace")
