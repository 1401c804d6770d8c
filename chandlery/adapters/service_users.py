"""Gives each service a user of its own under root. It is only a number, kept in the home's state.

Numbers are drawn at random from 130 million, and not from those in use, to keep homes apart too.
"""

import grp
import os
import pwd
import secrets
from collections.abc import Collection
from contextlib import suppress
from dataclasses import astuple
from pathlib import Path

import psutil

from chandlery.adapters.files import SystemAccount, engine_account
from chandlery.adapters.home import Home
from chandlery.contract.errors import ChandleryError

SHARED_USER_VARIABLE = "CHANDLERY_ENGINE_USER"
_KEY_PREFIX, _HOME_KEY, _SHARED_KEY = "user.", "users-of", "users-shared"
# Above what systemd, SSSD and FreeIPA hand out, and below 2³¹, which some programs mishandle.
_ID_RANGE = range(2_010_000_000, 2_140_000_000)
# A container with a user namespace usually has only the first 65,536.
_CONTAINER_ID_RANGE = range(40_000, 60_000)
_ID_MAPS = (Path("/proc/self/uid_map"), Path("/proc/self/gid_map"))
_MAX_DRAWS = 1000


def get_shared_account(home: Home) -> SystemAccount | None:
    """Returns the one user that all services run as, if one was named when they were started."""
    shared = home.read_state().get(_SHARED_KEY)
    return SystemAccount(*shared) if shared and os.geteuid() == 0 else None


def get_sample_account() -> SystemAccount | None:
    """Returns a user who can enter the same shared folders as any service's, or None if they all
    run as this process's."""
    stranger = SystemAccount("users of their own", -1, -1)
    return _get_named_account() or (stranger if os.geteuid() == 0 else None)


def ensure_account(home: Home, name: str) -> SystemAccount | None:
    """Returns the user that the named engine runs as, or None for this process's own."""
    if (shared := get_shared_account(home)) or os.geteuid() != 0:
        return shared
    with home.locked_state() as state:
        if _KEY_PREFIX + name not in state:
            taken = {uid for key, uid in state.items() if key.startswith(_KEY_PREFIX)}
            taken |= _list_running_ids()  # Another home's services, or a container's.
            state[_KEY_PREFIX + name] = _draw_id(taken)
            state.setdefault(_HOME_KEY, str(home.root))
        uid = int(state[_KEY_PREFIX + name])
    return SystemAccount(str(uid), uid, uid)


def reset_accounts(home: Home, needed: Collection[str]) -> None:
    """Forgets the users that nothing needs or that this machine cannot give, and records whether
    services share one. No engine may run, since its files may then need another owner.

    A home that was copied forgets all, since the original may still be using them.
    """
    shared = _get_named_account()
    with home.locked_state() as state:
        state[_SHARED_KEY] = shared and astuple(shared)
        is_copy = state.pop(_HOME_KEY, None) != str(home.root)
        for key in [key for key in state if key.startswith(_KEY_PREFIX)]:
            if is_copy or key.removeprefix(_KEY_PREFIX) not in needed or not _is_free(state[key]):
                del state[key]
            else:
                state[_HOME_KEY] = str(home.root)


def _get_named_account() -> SystemAccount | None:
    return engine_account() if os.environ.get(SHARED_USER_VARIABLE) else None


def _list_running_ids() -> set[int]:
    processes = psutil.process_iter(["uids"])
    return {uid for process in processes for uid in process.info["uids"] or ()}


def _draw_id(taken: Collection[int]) -> int:
    for ids in (_ID_RANGE, _CONTAINER_ID_RANGE):
        for _ in range(_MAX_DRAWS):
            if (uid := secrets.choice(ids)) not in taken and _is_free(uid):
                return uid
    raise ChandleryError(
        "This user namespace has no free user ID for a service. Give it 65,536 IDs, or set"
        f" {SHARED_USER_VARIABLE} to run all services as one user."
    )


def _is_free(uid: int) -> bool:
    """Whether the number can be used here, and no user or group of this machine has it."""
    if not all(_is_mapped(file, uid) for file in _ID_MAPS):
        return False
    for look_up in (pwd.getpwuid, grp.getgrgid):
        with suppress(KeyError):
            look_up(uid)
            return False
    return True


def _is_mapped(id_map: Path, uid: int) -> bool:
    if not id_map.exists():  # The kernel has no user namespaces.
        return True
    ranges = (map(int, line.split()) for line in id_map.read_text().splitlines())
    return any(first <= uid < first + count for first, _, count in ranges)
