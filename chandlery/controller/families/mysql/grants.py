"""What each kind of login is granted on the service's database. None stands for the owner."""

from chandlery.contract.kinds.user import UserAccess

_READ_PRIVILEGES = "SELECT, SHOW VIEW"
GRANTS: dict[UserAccess | None, str] = {
    None: "ALL PRIVILEGES",
    UserAccess.READ_ONLY: _READ_PRIVILEGES,
    UserAccess.READ_WRITE: f"{_READ_PRIVILEGES}, INSERT, UPDATE, DELETE, EXECUTE,"
    " LOCK TABLES, CREATE TEMPORARY TABLES",
}
