"""Makes a service's user known to PostgreSQL's programs, some of which refuse an unknown one."""

from pathlib import Path

from chandlery.adapters.files import SystemAccount, make_folder, write_private
from chandlery.adapters.tools import Toolset

NSS_WRAPPER = Toolset("nss-wrapper", ("nss_wrapper==1.1.16",))
USER_NAME = "postgres"
VARIABLES = ("LD_LIBRARY_PATH", "LD_PRELOAD", "NSS_WRAPPER_PASSWD", "NSS_WRAPPER_GROUP")


def list_toolsets(account: SystemAccount | None) -> list[Toolset]:
    return [NSS_WRAPPER] if account and not account.has_passwd_entry else []


def prepare_environment(config_folder: Path, account: SystemAccount | None) -> dict[str, str]:
    """Writes a passwd and a group file, and returns the variables that make programs use them."""
    if account is None or account.has_passwd_entry:
        return {}
    passwd, group = make_folder(config_folder, 0o711) / "passwd", config_folder / "group"
    entry = f"{USER_NAME}:x:{account.uid}:{account.gid}::/nonexistent:/usr/sbin/nologin\n"
    write_private(passwd, entry, account)
    write_private(group, f"{USER_NAME}:x:{account.gid}:\n", account)
    # LD_PRELOAD cannot hold a space, and the tools' path may have one.
    values = NSS_WRAPPER.prefix / "lib", "libnss_wrapper.so", passwd, group
    return dict(zip(VARIABLES, map(str, values), strict=True))
