"""Writes a member's configuration files, and knows its port."""

import re
from pathlib import Path

from chandlery.adapters.files import write_private
from chandlery.adapters.ports import LOOPBACK
from chandlery.controller.families.valkey import config
from chandlery.controller.planes.local.layout import EngineLayout, member_part


def listen_directives(layout: EngineLayout, port: int) -> dict[str, object]:
    return {"bind": LOOPBACK} | config.tls_directives(layout.config_folder, port)


def server_port(layout: EngineLayout, ordinal: int) -> int:
    """Returns the port that a member listens on. nginx has a lone member's, for tenants."""
    return layout.member_port(ordinal) if len(layout.ordinals) > 1 else layout.port("server")


def configured_port(layout: EngineLayout, ordinal: int) -> int:
    """Returns the port in a member's file. An older release's retained engine has its old one."""
    text = layout.read_config(settings_file(layout, ordinal).name)
    match = re.search(r'^tls-port "(\d+)"$', text, re.MULTILINE)
    return int(match[1]) if match else server_port(layout, ordinal)


def settings_file(layout: EngineLayout, ordinal: int) -> Path:
    return layout.config_folder / f"{member_part(ordinal)}.conf"


def write_member_config(layout: EngineLayout, ordinal: int) -> Path:
    """Returns the member's own file, in which Sentinel has it record whom it follows."""
    engine, folder = layout.engine, layout.make_engine_folder(layout.member_folder(ordinal))
    port, settings = server_port(layout, ordinal), settings_file(layout, ordinal)
    if settings.exists() and config.format_directives(
        {"maxclients": config.SERVER_MAXCLIENTS}
    ) not in layout.read_config(settings.name):
        # An older release started it, with another command and maybe on the port that nginx needs.
        # The driver starts it again.
        layout.plane.supervisor.stop_and_remove([layout.program_name(member_part(ordinal))])
    values = listen_directives(layout, port) | {
        "dir": layout.make_engine_folder(layout.data_folder(ordinal)),
        "aclfile": layout.config_folder / config.ACL_FILE,
        **config.fixed_directives(engine),
        # A copy that is being restored must lose no key to a smaller limit.
        **({} if layout.scratch_job else config.server_settings(engine)),
    }
    layout.write_config(settings.name, config.format_directives(values))
    if not (file := folder / "valkey.conf").exists():
        follows = f"replicaof {LOOPBACK} {layout.member_port(1)}\n" if ordinal > 1 else ""
        write_private(
            file, config.format_directives({"include": settings}) + follows, layout.account
        )
    return file
