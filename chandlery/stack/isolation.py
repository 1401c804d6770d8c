"""Fits a stopped home's files and programs to the users that its services run as on this machine.

This migrates a home from 0.1.0, from another machine, or from a start without root. Each step
looks at what is there, so the next start finishes one that was interrupted.
"""

import shutil
from dataclasses import replace
from pathlib import Path

from chandlery.adapters import service_users
from chandlery.adapters.cgroups import ResourceLimits
from chandlery.adapters.files import SystemAccount
from chandlery.adapters.home import Home
from chandlery.adapters.supervisor import SETPRIV, Program, Supervisor
from chandlery.adapters.tools import ensure_installed
from chandlery.contract.errors import ChandleryError
from chandlery.controller.families.postgresql.local import coordinator, passwd
from chandlery.controller.families.postgresql.local.coordinator import Coordinator
from chandlery.controller.planes.local import ownership


def prepare_home(home: Home) -> None:
    """Call it while no engine runs, before supervisord starts them ahead of the controller."""
    if service_users.get_sample_account() and not shutil.which(SETPRIV):
        raise ChandleryError(
            f"Under root, Chandlery starts databases with {SETPRIV}, which is missing."
            " Install util-linux."
        )
    keys = ownership.list_engine_keys(home.root)
    service_users.reset_accounts(home, {*keys, coordinator.NAME})
    accounts = {key: service_users.ensure_account(home, key) for key in keys}
    for key, account in accounts.items():
        if account:
            ownership.chown_engine_files(home.root, key, account, trust_folders=True)
    if (home.root / coordinator.NAME).exists():
        _prepare_coordinator(home, accounts)
    supervisor = Supervisor(home)
    for program in supervisor.list_persistent_programs():
        supervisor.save_program(_fit_program(home, program))


def _prepare_coordinator(home: Home, accounts: dict[str, SystemAccount | None]) -> None:
    etcd, folder = Coordinator.for_home(home), home.root / coordinator.NAME
    for name in ("client.crt", "client.key"):  # All Patronis shared these in 0.1.0.
        (folder / name).unlink(missing_ok=True)
    if etcd.user and (folder / "data").is_dir():
        ownership.chown_tree(folder / "data", etcd.user)
    for holder, account in (accounts | {"server": etcd.user}).items():
        for file in (folder / f"{holder}.crt", folder / f"{holder}.key"):
            if account and file.exists():
                shutil.chown(file, account.uid, account.gid)
    ownership.take_back(authority := etcd.client_key_files().ca)
    authority.chmod(0o644)
    for key, account in accounts.items():
        etcd.update_member_configs(home.root / "engines" / key, account)


def _fit_program(home: Home, program: Program) -> Program:
    if program.name == coordinator.NAME:
        return replace(Coordinator.for_home(home).program(), persistent=True)
    key = program.name.rpartition(".")[0]
    if not key or not (folder := home.root / "engines" / key).is_dir():
        return program
    account = service_users.ensure_account(home, key)
    return replace(
        program,
        user=account,
        environment=_fit_environment(folder / "config", program, account),
        # The controller sets the limits of a program from 0.1.0 once it runs.
        limits=program.limits or ResourceLimits(),
    )


def _fit_environment(
    config: Path, program: Program, account: SystemAccount | None
) -> dict[str, str]:
    if not any(config.glob("member-*.yml")):  # Only PostgreSQL looks its user up.
        return dict(program.environment)
    ensure_installed(passwd.list_toolsets(account))
    kept = {
        name: value for name, value in program.environment.items() if name not in passwd.VARIABLES
    }
    return kept | passwd.prepare_environment(config, account)
