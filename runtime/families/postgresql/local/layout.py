"""Where one engine's files, programs and ports are."""

from dataclasses import dataclass
from pathlib import Path

from adapters.files import make_folder, write_private
from adapters.supervisor import Program, Stage
from adapters.tools import Toolset
from contract.meta import value_at
from runtime.families.postgresql.blueprint import BLUEPRINT, READ_WRITE
from runtime.families.postgresql.local.releases import tools_for
from runtime.planes.interface import Engine
from runtime.planes.local import LocalPlane

HOST = "localhost"


def member_part(ordinal: int) -> str:
    return f"member-{ordinal}"


@dataclass(frozen=True)
class Layout:
    plane: LocalPlane
    engine: Engine

    @property
    def tools(self) -> Toolset:
        return tools_for(self.engine.configuration.engine_version)

    @property
    def root(self) -> Path:
        return self.plane.folder(self.engine.id)

    @property
    def config(self) -> Path:
        """Written by the controller; the engine's user can only read it."""
        return self.root / "config"

    @property
    def run(self) -> Path:
        """Written by the engine's own processes."""
        return self.root / "run"

    @property
    def endpoint_port(self) -> int:
        return self.port(READ_WRITE)

    @property
    def endpoints(self) -> list[str]:
        parameters = self.engine.configuration.parameters
        return [
            each.name
            for each in BLUEPRINT.endpoints
            if all(value_at(parameters, path) for path in each.needs)
        ]

    def port(self, endpoint: str) -> int:
        return self.plane.port(self.engine.id, "endpoint" if endpoint == READ_WRITE else endpoint)

    def member_name(self, ordinal: int) -> str:
        return f"{self.engine.id.name}-{ordinal}"

    def ordinal_of(self, member: str) -> int:
        return int(member.rpartition("-")[2])

    def member_folder(self, ordinal: int) -> Path:
        return self.root / member_part(ordinal)

    def member_config(self, ordinal: int) -> Path:
        return self.config / f"{member_part(ordinal)}.yml"

    def member_port(self, ordinal: int) -> int:
        return self.plane.port(self.engine.id, member_part(ordinal))

    def member_api_port(self, ordinal: int) -> int:
        return self.plane.port(self.engine.id, f"{member_part(ordinal)}-api")

    def existing_members(self) -> list[int]:
        return sorted(
            int(path.stem.rpartition("-")[2]) for path in self.config.glob("member-*.yml")
        )

    def program_name(self, part: str) -> str:
        return self.plane.program_name(self.engine.id, part)

    def program(
        self, part: str, command: list[str | Path], stage: Stage, tools: Toolset | None = None
    ) -> Program:
        environment = {
            "PATH": f"{(tools or self.tools).prefix}/bin:/usr/bin:/bin",
            "LANG": "C.UTF-8",
        }
        name, user = self.program_name(part), self.plane.account
        return Program(name, command, stage, environment, user=user, lasting=True, stop_seconds=90)

    def python(self, script: str) -> list[str | Path]:
        """Runs one of this package's scripts, from a copy that the engine's user can read."""
        source = Path(__file__).with_name(script).read_text("utf-8")
        return [self.tools.program("python"), "-I", self.write(script, source)]

    def write(self, name: str, text: str) -> Path:
        self.rewrite(name, text)
        return self.config / name

    def rewrite(self, name: str, text: str) -> bool:
        """Says whether the file changed."""
        return write_private(make_folder(self.config, 0o711) / name, text, self.plane.account)
