"""Data that a careless backup would corrupt: by family, setup statements and check queries."""

_MYSQL_SETUP = (
    "ALTER DATABASE app COLLATE utf8mb4_unicode_ci",
    """CREATE TABLE `odd `` 100%` (
        id int AUTO_INCREMENT PRIMARY KEY, f float, d double, n decimal(30, 10), big bigint unsigned,
        bytes blob, note text, latin varchar(9) CHARACTER SET latin1, wide char(3) CHARACTER SET utf16,
        bits bit(10), kind enum('2', '1', 'é'), flags set('a', 'b'), doc json, place point, y year,
        at timestamp(6) NULL, day date, span time(3), twice int AS (bits * 2), hidden int INVISIBLE)""",
    "SET sql_mode = 'NO_AUTO_VALUE_ON_ZERO', time_zone = '+09:00'",
    r"""INSERT INTO `odd `` 100%` (id, f, d, n, big, bytes, note, latin, wide, bits, kind, flags, doc,
        place, y, at, day, span, hidden) VALUES (0, 1234567, 0.1e0 + 0.2e0, 1.0000000001,
        18446744073709551615, x'00ff27', 'größe 🙂\n\\! true', 'é', '🙂', b'1000110001', '1', 'a,b',
        '{"a": "🙂"}', POINT(1, 2), 2026, '2026-03-01 12:00:00.000001', '0000-00-00', '-800:00:00.5', 7)""",
    "INSERT INTO `odd `` 100%` (f, note, bytes) VALUES (52.520008, '', 'x'), (NULL, NULL, '')",
    "CREATE TABLE large (body longtext)",
    "INSERT INTO large VALUES (repeat('x', 1500000)), ('after')",
    "CREATE TABLE a_child (id int, FOREIGN KEY (id) REFERENCES `odd `` 100%` (id))",
    "INSERT INTO a_child VALUES (0)",
    "CREATE TABLE nothing (n int)",
    "CREATE FUNCTION doubled(n int) RETURNS int RETURN 2 * n",
    "CREATE VIEW seen AS SELECT doubled(id) AS n, note FROM `odd `` 100%`",
    "CREATE TRIGGER kept BEFORE INSERT ON large FOR EACH ROW SET NEW.body = 'changed'",
    "ALTER DATABASE app COLLATE latin1_bin",
)
_MYSQL_QUERIES = (
    "SELECT *, f + 0e0, hidden FROM `odd `` 100%`",
    "SELECT md5(body), (SELECT id FROM a_child), (SELECT count(*) FROM nothing) FROM large",
    "SELECT *, @@collation_database FROM seen",
    "SELECT trigger_name FROM information_schema.triggers",
)
_MARIADB_SETUP = (
    "CREATE SEQUENCE counter NOCACHE",
    "CREATE TABLE counted (n int DEFAULT nextval(counter), u uuid, a inet6) WITH SYSTEM VERSIONING",
    "INSERT INTO counted (u, a) VALUES (uuid(), '2001:db8::1234:5')",
)
_WIDE = ", ".join(f"a_rather_long_column_name_{n} UInt8" for n in range(700))
_ODD = r"`odd \` one`"
_CLICKHOUSE_SETUP = (
    f"CREATE TABLE {_ODD} (n UInt8, r UInt32 MATERIALIZED rand(), s String DEFAULT 'app.x') ENGINE = Log",
    f"CREATE MATERIALIZED VIEW fed ENGINE = Log AS SELECT n FROM app.{_ODD}",
    "CREATE VIEW a_sum AS SELECT sum(n) AS total FROM app.fed",
    f"INSERT INTO {_ODD} (n) SELECT 7",
    f"CREATE TABLE wide ({_WIDE}) ENGINE = StripeLog",
    "INSERT INTO wide (a_rather_long_column_name_0) SELECT 1",
    "SET allow_experimental_low_cardinality_type = 1",
    "CREATE TABLE labels (label LowCardinality(String)) ENGINE = MergeTree ORDER BY tuple()",
    "CREATE TABLE plain (n UInt8) ENGINE = Log",
    "CREATE TABLE buffered AS plain ENGINE = Buffer(app, plain, 1, 999, 999, 99, 99, 9999, 9999)",
    "CREATE TABLE merged AS plain ENGINE = Merge(app, '^plain')",
    "INSERT INTO buffered SELECT 3",
)
_CLICKHOUSE_QUERIES = (
    f"SELECT n, r, s, (SELECT total FROM a_sum) FROM {_ODD}",
    "SELECT count(), (SELECT count() FROM labels) FROM wide",
    "SELECT n, (SELECT sum(n) FROM buffered) FROM merged",
)

BY_FAMILY = {
    "mysql": (_MYSQL_SETUP, _MYSQL_QUERIES),
    "mariadb": (
        (*_MARIADB_SETUP, *_MYSQL_SETUP),
        (*_MYSQL_QUERIES, "SELECT *, nextval(counter) FROM counted"),
    ),
    "clickhouse": (_CLICKHOUSE_SETUP, _CLICKHOUSE_QUERIES),
}
