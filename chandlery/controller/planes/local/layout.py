"""Where one engine's files, programs and ports are on the local plane."""

import json
import ssl
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from chandlery.adapters.cgroups import ResourceLimits
from chandlery.adapters.files import SystemAccount, make_folder, write_private
from chandlery.adapters.supervisor import Program, ProgramStage
from chandlery.contract.kinds.service_status import (
    Address,
    EndpointTls,
    ProbeResult,
    ServiceEndpoint,
)
from chandlery.contract.names import digest
from chandlery.controller.planes.credentials import TLS_FILES
from chandlery.controller.planes.interface import Engine, EngineId
from chandlery.controller.planes.local import copy_script
from chandlery.controller.planes.local.limits import compute_limits
from chandlery.controller.planes.local.plane import LocalPlane

HOST = "localhost"
REPLACED_CERTIFICATE_FILE = "tls.replaced"
"""Holds the certificate that the engine may still serve, until it has loaded the new one."""


def member_part(ordinal: int) -> str:
    return f"member-{ordinal}"


@dataclass(frozen=True)
class FolderCopy:
    source: Path
    path: Path
    """Where the job reads. It is `source` itself if the job's user owns that."""


@dataclass(frozen=True)
class EngineLayout:
    plane: LocalPlane
    engine: Engine
    scratch_job: str = ""
    """The job whose throwaway copy of the engine this is, with a folder and ports of its own."""

    @cached_property
    def root(self) -> Path:
        return self.plane.engine_folder(self.engine.id) / self.scratch_job

    @property
    def account(self) -> SystemAccount | None:
        return self.plane.account_for(self.engine.id)

    @cached_property
    def config_folder(self) -> Path:
        """Returns the folder that the controller writes and the engine's user can only read."""
        return self.root / "config"

    @property
    def run_folder(self) -> Path:
        """Returns the folder that the engine's processes write."""
        return self.root / "run"

    @property
    def environment(self) -> dict[str, str]:
        return {"PATH": "/usr/bin:/bin", "LANG": "C.UTF-8"}

    @property
    def database(self) -> str:
        """Returns the database's name, for families that have one."""
        return str(self.engine.configuration.parameters["database"])

    @property
    def ordinals(self) -> range:
        return range(1, (1 if self.scratch_job else self.engine.configuration.instances) + 1)

    def port(self, name: str) -> int:
        return self.plane.port(self.engine.id, f"{self.scratch_job}-{name}".lstrip("-"))

    def member_name(self, ordinal: int) -> str:
        return f"{self.engine.id.name}-{ordinal}"

    def member_ordinal(self, member: str) -> int:
        return int(member.rpartition("-")[2])

    def member_folder(self, ordinal: int) -> Path:
        return self.root / member_part(ordinal)

    def data_folder(self, ordinal: int = 1) -> Path:
        return self.member_folder(ordinal) / "data"

    def member_port(self, ordinal: int) -> int:
        return self.port(member_part(ordinal))

    def program_name(self, part: str) -> str:
        return self.plane.program_name(self.engine.id, part)

    def plan_copy(self, job: str, owner: EngineId, folder: Path) -> FolderCopy:
        """Says where a job can read `folder`, which is a backup or an archive of `owner`."""
        if self.plane.account_for(owner) == self.account:
            return FolderCopy(folder, folder)
        copies = self.make_engine_folder(self.root / job)
        return FolderCopy(folder, copies / f"source-{digest(str(folder))}")

    def build_program(
        self,
        part: str,
        command: Sequence[str | Path],
        stage: ProgramStage,
        copies: Sequence[FolderCopy] = (),
    ) -> Program:
        """Describes one of the engine's programs. Only this gives one its user and its limits.

        `copies` are made before the program starts, and removed when it ends.
        """
        name, user = self.program_name(part), self.account
        return Program(
            name,
            command,
            stage,
            self.environment,
            user=user,
            persistent=True,
            stop_timeout_seconds=90,
            limits=self.compute_limits(stage),
            root_wrapper=self._build_copy_command(copies),
        )

    def compute_limits(self, stage: ProgramStage) -> ResourceLimits:
        return compute_limits(self.engine, stage, self.root)

    def _build_copy_command(self, copies: Sequence[FolderCopy]) -> list[str]:
        needed = {str(copy.source): str(copy.path) for copy in copies if copy.path != copy.source}
        if not (needed and (account := self.account)):
            return []
        spec = {"copies": needed, "uid": account.uid, "gid": account.gid}
        return [sys.executable, "-I", copy_script.__file__, json.dumps(spec)]

    def make_engine_folder(self, path: Path) -> Path:
        return make_folder(path, owner=self.account)

    def write_config(self, name: str, text: str) -> Path:
        self.update_config(name, text)
        return self.config_folder / name

    def update_config(self, name: str, text: str) -> bool:
        """Writes a configuration file, and returns whether it changed."""
        return write_private(make_folder(self.config_folder, 0o711) / name, text, self.account)

    def read_config(self, name: str) -> str:
        path = self.config_folder / name
        return path.read_text("utf-8") if path.exists() else ""

    def write_tls_files(self) -> None:
        installed = self.read_config("tls.crt")
        is_replaced = installed not in ("", self.engine.secrets["tls.crt"])
        if is_replaced and not self.read_config(REPLACED_CERTIFICATE_FILE):
            self.write_config(REPLACED_CERTIFICATE_FILE, installed)
        for name in TLS_FILES:
            self.write_config(name, self.engine.secrets[name])

    def ssl_context(self) -> ssl.SSLContext:
        return ssl.create_default_context(cadata=self.engine.secrets["ca.crt"])

    def build_endpoint(
        self, name: str, ports: Sequence[int], negotiation: str, verified: bool
    ) -> ServiceEndpoint:
        """Describes an endpoint on loopback. `LocalExposure` gives it its public name."""
        message = (
            "Connected, and verified its certificate."
            if verified
            else "The server does not answer."
        )
        return ServiceEndpoint(
            name=name,
            addresses=[Address(host=HOST, port=port) for port in ports],
            tls=EndpointTls(negotiation=negotiation, ca_certificate=self.engine.secrets["ca.crt"]),
            verification="Verified" if verified else "Unverified",
            last_probe=ProbeResult(message=message),
        )
