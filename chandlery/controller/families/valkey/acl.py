"""The ACL file. No tenant's login can administer the server, or reach another."""

from collections.abc import Iterator, Sequence

from chandlery.contract.kinds.user import Access
from chandlery.contract.names import digest
from chandlery.controller.planes.logins import ADMIN, Login

# Sentinels trust what is published here, so a tenant who could would steer a failover.
_OF_SENTINELS = "__sentinel__:hello"


def _every_channel_but(name: str) -> Iterator[str]:
    """ACLs can only allow, so this spells out each way of differing from it."""
    for length, following in enumerate(name):
        yield f"&{name[:length]}[^{following}]*"
        if length:
            yield f"&{name[:length]}"
    yield f"&{name}?*"


_PUBLISHING = f"(+publish {' '.join(_every_channel_but(_OF_SENTINELS))})"
_WRITING = "+@all -@admin -migrate -publish -script|debug +role +lastsave"
_RIGHTS: dict[Access | None, str] = {
    None: f"{_WRITING} +client|list {_PUBLISHING}",
    Access.READ_WRITE: f"{_WRITING} -flushall -flushdb -swapdb {_PUBLISHING}",
    Access.READ_ONLY: "-@all +@read +@connection +@transaction +@pubsub -publish -spublish"
    " +info +eval_ro +evalsha_ro +fcall_ro -@admin +role",
}


def text_of(admin_password: str, logins: Sequence[Login]) -> str:
    def line(username: str, secrets: Sequence[str | None], rights: str, enabled: bool) -> str:
        hashes = " ".join(f"#{digest(each, 64)}" for each in secrets if each)
        return f"user {username} {'on' if enabled else 'off'} {hashes} ~* &* {rights}\n"

    return line(ADMIN, [admin_password], "+@all", True) + "".join(
        line(each.username, [each.password, each.old_password], _RIGHTS[each.access], each.enabled)
        for each in logins
    )
