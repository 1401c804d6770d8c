"""Awkward schemas and rows for Hypothesis to draw."""
# ruff: noqa: E501

from dataclasses import dataclass, field

from hypothesis import strategies as st
from pymysql.converters import escape_string

from chandlery.controller.families.mysql.restore.tokens import quote_identifier

_NAMES = st.one_of(
    st.sampled_from(["app", "select", "a.b", "app.t", "Größe", "1e3", "a`b", "a'b\"", "%s", "x\\"]),
    st.text("abZ_ -/;#*é日\n", min_size=1, max_size=6).map(lambda text: text + "x"),
)


def _text(alphabet):
    return st.text(alphabet, max_size=12).map(lambda text: f"'{escape_string(text)}'")


def _of(*literals):
    return st.sampled_from(literals)


_ANY_TEXT = _text(st.characters(codec="utf-8"))
_TYPES = {
    "tinyint": st.integers(-128, 127).map(str),
    "bigint unsigned": st.integers(0, 2**64 - 1).map(str),
    "decimal(40, 20)": st.decimals(-(10**19), 10**19, places=8).map("{:f}".format),
    "float": st.floats(-(2.0**127), 2.0**127, width=32).map("{:.17e}".format),
    "double": st.floats(allow_nan=False, allow_infinity=False).map("{:.17e}".format),
    "bit(9)": st.integers(0, 511).map(str),
    "varchar(20)": _ANY_TEXT,
    "char(20) CHARACTER SET utf16": _ANY_TEXT,
    "varchar(20) CHARACTER SET latin1": _text("aé€ÿ \\'"),
    "text CHARACTER SET sjis": _text("表ソa\n"),
    "blob": st.binary(max_size=20).map(lambda value: f"x'{value.hex()}'"),
    "enum('2', '1', 'é')": _of("'2'", "1", "'é'"),
    "set('a', 'b')": _of("''", "'a,b'"),
    "json": _of("""'{"b": 1.0, "a": "🙂"}'""", "'null'", "JSON_ARRAY(1e300, CURDATE())"),
    "date": _of("'0000-00-00'", "'2026-02-30'", "'9999-12-31'"),
    "timestamp(6) NULL": _of("'1970-01-02 00:00:00.000001'", "'2026-10-25 02:30:00'"),
    "time(3)": _of("'-838:59:58.999'", "'00:00:00'"),
    "geometry": _of("POINT(0.1, -2)", "ST_GeomFromText('LINESTRING(0 0, 1 1)')"),
}
_OPTIONS = [
    "",
    "ROW_FORMAT = COMPRESSED",
    "ROW_FORMAT = REDUNDANT",
    "AUTO_INCREMENT = 9000",
    "PARTITION BY HASH (id) PARTITIONS 3",
    "PARTITION BY RANGE (id) (PARTITION `p é` VALUES LESS THAN (2), PARTITION q VALUES LESS THAN MAXVALUE)",
]


@dataclass
class Schema:
    setup: list = field(default_factory=list)
    queries: list = field(default_factory=list)
    """Some write, so they run in order, once on each server."""


@st.composite
def schemas(draw, family, tables):
    schema = Schema(["SET sql_mode = 'ALLOW_INVALID_DATES,NO_AUTO_VALUE_ON_ZERO'"])
    if family == "mariadb":
        schema.setup.append("CREATE SEQUENCE numbers NOCACHE")
        schema.queries.append("SELECT nextval(numbers)")
    schema.setup.append("CREATE TABLE parent (id int PRIMARY KEY) AS SELECT 1 AS id")
    names = st.lists(_NAMES, min_size=tables, max_size=tables, unique_by=str.lower)
    for number, name in enumerate(draw(names)):
        _add_table(draw, family, schema, quote_identifier(name), number)
    return schema


def _add_table(draw, family, schema, table, number):
    names = draw(st.lists(_NAMES, min_size=2, max_size=6, unique_by=str.lower))
    option = draw(st.sampled_from(_OPTIONS))
    partitioned = "PARTITION" in option
    types = st.sampled_from([kind for kind in _TYPES if not (partitioned and kind == "geometry")])
    columns = {quote_identifier(name): draw(types) for name in names}
    parts = ["id int AUTO_INCREMENT PRIMARY KEY", "words text", "up int DEFAULT 1", "marked int"]
    parts += [f"{name} {kind} {draw(_of('', 'INVISIBLE'))}" for name, kind in columns.items()]
    parts.append(f"made int AS (char_length(words)) {draw(_of('VIRTUAL', 'STORED'))}")
    if not partitioned:
        parts += ["FULLTEXT (words)", "FOREIGN KEY (up) REFERENCES app.parent (id)"]
        schema.queries.append(
            f"SELECT id FROM {table} WHERE MATCH (words) AGAINST ('harbour') ORDER BY 1"
        )
    if family == "mariadb":
        parts.append("ticket int DEFAULT nextval(app.numbers)")
        if draw(st.booleans()):
            option = f"WITH SYSTEM VERSIONING {option}"
            schema.queries.append(
                f"SELECT id, words, row_start, row_end FROM {table} FOR SYSTEM_TIME ALL ORDER BY 1, 3"
            )
    schema.setup.append(f"CREATE TABLE {table} ({', '.join(parts)}) {option}")
    listed = ", ".join(columns)
    for key in range(draw(st.integers(2, 6))):
        values = ", ".join(draw(_TYPES[kind] | _of("NULL")) for kind in columns.values())
        schema.setup.append(
            f"INSERT INTO {table} (id, words, {listed}) VALUES ({key}, 'harbour {key}', {values})"
        )
    alias, view = quote_identifier(draw(_NAMES)), quote_identifier(f"view {number}")
    exact = (f"{name} + 0e0" if kind == "float" else name for name, kind in columns.items())
    schema.setup += [
        f"UPDATE {table} SET words = 'changed' WHERE id = 0",
        f"DELETE FROM {table} ORDER BY id DESC LIMIT 1",
        f"CREATE VIEW {view} AS SELECT {alias}.id, {draw(_ANY_TEXT)} AS word FROM app.{table} {alias}",
        f"CREATE FUNCTION f{number}() RETURNS text READS SQL DATA RETURN"
        f" (SELECT concat(max({alias}.id), {draw(_ANY_TEXT)}) FROM app.{view} AS {alias})",
        f"CREATE TRIGGER t{number} BEFORE INSERT ON app.{table} FOR EACH ROW"
        " SET NEW.marked = (SELECT count(*) FROM app.parent)",
    ]
    schema.queries += [
        f"SELECT * FROM {view} ORDER BY id",
        f"SELECT f{number}()",
        f"INSERT INTO {table} (words) VALUES ('new')",
        f"SELECT *, {', '.join(exact)} FROM {table} ORDER BY id",
    ]
