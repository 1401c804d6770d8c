"""Chandlery's own processes, and Celery's broker."""

import sys
from pathlib import Path

from chandlery.adapters.files import write_private
from chandlery.adapters.home import Home
from chandlery.adapters.ports import LOOPBACK, kept_port
from chandlery.adapters.supervisor import Program, Stage, long_flags
from chandlery.adapters.tools import VALKEY

TOOLS = (VALKEY,)


def broker(home: Home) -> Program:
    folder = home.private_folder("valkey")
    settings = {
        "bind": LOOPBACK,
        "port": kept_port(home, "valkey"),
        "requirepass": home.secret("valkey"),
        "dir": folder,
        # What must not be lost is in SQL, from where it is queued again.
        "save": "",
    }
    write_private(
        folder / "valkey.conf", "".join(f'{key} "{value}"\n' for key, value in settings.items())
    )
    return Program("valkey", [VALKEY.program("valkey-server"), folder / "valkey.conf"], Stage.STORE)


def _python(name: str, *arguments: str | Path) -> Program:
    return Program(
        name, [sys.executable, "-m", *arguments], Stage.APPLICATION, inherit_environment=True
    )


def web(host: str, port: int) -> Program:
    flags = long_flags({"bind": f"{host}:{port}", "threads": 8, "graceful-timeout": 2})
    return _python("web", "gunicorn", "console.wsgi", "--no-control-socket", *flags)


def mirror() -> Program:
    return _python("mirror", "django", "mirror")


def worker(home: Home) -> Program:
    flags = long_flags({"app": "console.celery", "workdir": home.private_folder("console")})
    quiet = ("--without-gossip", "--without-mingle", "--without-heartbeat")
    return _python("worker", "celery", *flags, "worker", "--pool=threads", *quiet)


def controller(home: Home, plane: str) -> Program:
    return _python("controller", "chandlery.controller", home.kubeconfig("controller"), plane)
