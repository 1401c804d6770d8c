"""Definitions that spell out the database `app`, and calls that show whether they still work."""
# ruff: noqa: E501

from pathlib import Path

LOGICAL = Path(__file__).parent / "logical"
"""Backups of these definitions, in each format of format version 1."""

_COMMON = (
    "CREATE TABLE orders (id int PRIMARY KEY, app varchar(20), note varchar(40))",
    "CREATE TABLE log (id int AUTO_INCREMENT PRIMARY KEY, line varchar(80))",
    "INSERT INTO orders VALUES (1, 'app', 'app.orders'), (2, 'web', 'b')",
    "CREATE FUNCTION app.total() RETURNS int READS SQL DATA RETURN (SELECT count(*) FROM app.orders)",
    """CREATE PROCEDURE aliased() BEGIN
        -- app.orders, it's a comment
        SELECT app.id, app.app, 'app.orders größe' FROM `app`.orders AS app, app.orders other
        WHERE app.id = other.id AND app.app = 'app';
    END""",
    """CREATE PROCEDURE dynamic(name varchar(20)) BEGIN
        SET @q = CONCAT('SELECT count(*), ''app.x'' FROM app.', name);
        PREPARE s FROM @q; EXECUTE s;
    END""",
    """CREATE PROCEDURE listed() SELECT count(*) FROM information_schema.tables
        WHERE table_schema = 'app' AND table_name = 'orders'""",
    "CREATE VIEW z_inner AS SELECT app.orders.id, app.total() AS total FROM app.orders",
    "CREATE VIEW a_outer AS SELECT app.id, app.total, 'app.x' AS word FROM app.z_inner app",
    "CREATE TRIGGER app.second AFTER INSERT ON app.orders FOR EACH ROW"
    " INSERT INTO app.log (line) VALUES ('app.second')",
    "CREATE TRIGGER first_ AFTER INSERT ON orders FOR EACH ROW PRECEDES second"
    " INSERT INTO `app`.`log` (line) VALUES (NEW.app)",
    "CREATE EVENT nightly ON SCHEDULE EVERY 1 DAY STARTS '2036-01-01' DO DELETE FROM app.log",
    "CREATE EVENT paused ON SCHEDULE EVERY 1 DAY STARTS '2036-01-01' DISABLE DO DO 1",
    "SET sql_mode = 'ANSI_QUOTES,NO_BACKSLASH_ESCAPES'",
    r"""CREATE PROCEDURE in_a_mode() SELECT '\', count(*) FROM "app"."orders" """,
    "SET sql_mode = DEFAULT",
)
_CALLS = (
    "SELECT total()",
    "CALL aliased()",
    "CALL dynamic('orders')",
    "CALL listed()",
    "CALL in_a_mode()",
    "SELECT * FROM a_outer ORDER BY id",
    "SELECT event_name, status, starts, event_definition = CONCAT('DELETE FROM app.log')"
    " OR event_definition = CONCAT('DELETE FROM `', database(), '`.log')"
    " FROM information_schema.events ORDER BY 1",
    "INSERT INTO orders VALUES (3, 'shop', NULL)",
    "SELECT line FROM log ORDER BY id",
)
_OF_MARIADB = (
    "CREATE SEQUENCE tickets NOCACHE",
    "CREATE TABLE issued (n int DEFAULT (nextval(app.tickets) + 100) PRIMARY KEY) WITH SYSTEM VERSIONING",
    "CREATE FUNCTION ticket() RETURNS int RETURN NEXT VALUE FOR app.tickets",
    "CREATE PROCEDURE at_once() EXECUTE IMMEDIATE 'SELECT max(id) FROM app.orders'",
)
_CALLS_OF_MARIADB = (
    "INSERT INTO issued VALUES ()",
    "SELECT n, ticket() FROM issued",
    "CALL at_once()",
)

BY_FAMILY = {
    "mysql": (_COMMON, _CALLS),
    "mariadb": (_COMMON + _OF_MARIADB, _CALLS + _CALLS_OF_MARIADB),
}
