"""Adds PostgreSQL's paths, ports and scripts to the local plane's engine layout."""

from pathlib import Path

from chandlery.adapters import service_users
from chandlery.adapters.files import write_private
from chandlery.adapters.home import Home
from chandlery.adapters.tools import Toolset
from chandlery.contract.rules.plans import major_version
from chandlery.controller.families.postgresql.blueprint import BLUEPRINT, READ_WRITE
from chandlery.controller.families.postgresql.local import passwd
from chandlery.controller.families.postgresql.local.releases import tools_for
from chandlery.controller.families.shared.scripts import read_script
from chandlery.controller.planes.local import layout
from chandlery.controller.planes.local.layout import member_part

DATA_ID_FILE = "data-id"


class PostgresqlLayout(layout.EngineLayout):
    @property
    def tools(self) -> Toolset:
        return tools_for(self.engine.configuration.engine_version)

    @property
    def environment(self) -> dict[str, str]:
        return self.environment_for(self.tools)

    def environment_for(self, tools: Toolset) -> dict[str, str]:
        base = super().environment | passwd.prepare_environment(self.config_folder, self.account)
        return base | {"PATH": f"{tools.prefix}/bin:{base['PATH']}"}

    @property
    def has_incremental_backups(self) -> bool:
        return int(major_version(self.engine.configuration.engine_version)) >= 17

    @property
    def endpoint_port(self) -> int:
        return self.port(READ_WRITE)

    @property
    def endpoint_names(self) -> list[str]:
        parameters = self.engine.configuration.parameters
        return [
            item.name for item in BLUEPRINT.endpoints if not item.missing_parameters(parameters)
        ]

    def member_config(self, ordinal: int) -> Path:
        return self.config_folder / f"{member_part(ordinal)}.yml"

    def member_api_port(self, ordinal: int) -> int:
        return self.port(f"{member_part(ordinal)}-api")

    def existing_members(self) -> list[int]:
        return sorted(
            int(path.stem.rpartition("-")[2]) for path in self.config_folder.glob("member-*.yml")
        )

    def script_command(self, script: str) -> list[str | Path]:
        """Returns the command that runs one of this package's scripts."""
        return [self.tools.program("python"), "-I", self.install_script(script)]

    def install_script(self, script: str) -> Path:
        """Copies one of this package's scripts to where the engine's user can read it."""
        return self.write_config(script, read_script(__package__, script))


def read_data_id(config_folder: Path) -> str:
    """Returns the UID of the operation that made the members' data, or "" if none replaced it."""
    file = config_folder / DATA_ID_FILE
    return file.read_text("utf-8") if file.exists() else ""


def update_member_scripts(home: Home) -> None:
    """Updates every member's scripts before supervisord starts it, ahead of the controller."""
    for installed in home.root.glob("engines/*/config/member_script.py"):
        account = service_users.ensure_account(home, installed.parents[1].name)
        # member_script.py runs patroni_script.py, so that one is written first.
        for script in ("patroni_script.py", installed.name):
            write_private(installed.with_name(script), read_script(__package__, script), account)
