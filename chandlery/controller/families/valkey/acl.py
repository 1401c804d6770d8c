"""The ACL file. No tenant's login can administer the server, or reach another."""

from collections.abc import Iterator, Sequence

from chandlery.contract.kinds.user import UserAccess
from chandlery.contract.names import digest
from chandlery.controller.planes.logins import ADMIN_LOGIN, EngineLogin

# Sentinels trust what is published here, so a tenant who could would steer a failover.
_SENTINEL_CHANNEL = "__sentinel__:hello"


def _channel_patterns_except(name: str) -> Iterator[str]:
    """Yields patterns that match every other channel, since ACLs can only allow."""
    for length, following in enumerate(name):
        yield f"&{name[:length]}[^{following}]*"
        if length:
            yield f"&{name[:length]}"
    yield f"&{name}?*"


_PUBLISH_RULES = f"(+publish {' '.join(_channel_patterns_except(_SENTINEL_CHANNEL))})"
_WRITE_RULES = "+@all -@admin -migrate -publish -script|debug +role +lastsave"
_RULES_BY_ACCESS: dict[UserAccess | None, str] = {
    None: f"{_WRITE_RULES} +client|list {_PUBLISH_RULES}",
    UserAccess.READ_WRITE: f"{_WRITE_RULES} -flushall -flushdb -swapdb {_PUBLISH_RULES}",
    UserAccess.READ_ONLY: "-@all +@read +@connection +@transaction +@pubsub -publish -spublish"
    " +info +eval_ro +evalsha_ro +fcall_ro -@admin +role",
}

# While the service's storage is blocked, only the writes that remove data are left.
_REMOVING_COMMANDS = (
    *("del", "unlink", "getdel", "expire", "pexpire", "expireat", "pexpireat", "hdel", "srem"),
    *("spop", "lpop", "rpop", "lmpop", "blpop", "brpop", "lrem", "ltrim", "zrem", "zpopmin"),
    *("zpopmax", "zremrangebyscore", "zremrangebyrank", "zremrangebylex", "xdel", "xtrim", "xack"),
)
_BLOCKED_RULES = " ".join(["-@write", *(f"+{command}" for command in _REMOVING_COMMANDS)])
_BLOCKED_RULES_BY_ACCESS: dict[UserAccess | None, str] = {
    None: f" {_BLOCKED_RULES} +flushall +flushdb +function|delete +function|flush",
    UserAccess.READ_WRITE: f" {_BLOCKED_RULES}",
    UserAccess.READ_ONLY: "",
}


def render_file(admin_password: str, logins: Sequence[EngineLogin]) -> str:
    def line(username: str, secrets: Sequence[str | None], rights: str, enabled: bool) -> str:
        hashes = " ".join(f"#{digest(secret, 64)}" for secret in secrets if secret)
        return f"user {username} {'on' if enabled else 'off'} {hashes} ~* &* {rights}\n"

    return line(ADMIN_LOGIN, [admin_password], "+@all", True) + "".join(
        line(
            login.username,
            [login.password, login.old_password],
            _RULES_BY_ACCESS[login.access]
            + (_BLOCKED_RULES_BY_ACCESS[login.access] if login.storage_access else ""),
            login.enabled,
        )
        for login in logins
    )
