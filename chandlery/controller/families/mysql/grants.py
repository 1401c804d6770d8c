"""What each kind of login is granted on the service's database. None stands for the owner."""

from chandlery.contract.kinds.user import UserAccess

_READ_PRIVILEGES = "SELECT, SHOW VIEW"
GRANTS: dict[UserAccess | None, str] = {
    None: "ALL PRIVILEGES",
    UserAccess.READ_ONLY: _READ_PRIVILEGES,
    UserAccess.READ_WRITE: f"{_READ_PRIVILEGES}, INSERT, UPDATE, DELETE, EXECUTE,"
    " LOCK TABLES, CREATE TEMPORARY TABLES",
}

# While the service's storage is blocked. A dump needs EVENT and TRIGGER to read those definitions.
BLOCKED_GRANTS: dict[UserAccess | None, str] = {
    None: f"{_READ_PRIVILEGES}, DELETE, DROP, ALTER, INDEX, EXECUTE, LOCK TABLES, EVENT, TRIGGER",
    UserAccess.READ_ONLY: _READ_PRIVILEGES,
    UserAccess.READ_WRITE: f"{_READ_PRIVILEGES}, DELETE, EXECUTE, LOCK TABLES",
}
ADDING_PRIVILEGES = "INSERT, UPDATE, CREATE, CREATE TEMPORARY TABLES, CREATE VIEW, CREATE ROUTINE"
