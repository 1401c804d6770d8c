"""A restore answers every query as its source does, also under other names."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from psycopg import sql

from chandlery.controller.planes.interface import DriverError
from tests.postgresql.engines import rows

TEXT = st.text(st.characters(codec="utf-8", exclude_characters="\0"), max_size=12)
AWKWARD = st.sampled_from(['a"b', "a'b", "a\\b", "a\nb", "a.b", "select", "App", "$$", "é😀"])
NAMES = (AWKWARD | TEXT).filter(lambda name: name and "%" not in name and "{" not in name)
VALUES = {
    "text": TEXT | AWKWARD | st.just("long " * 5000),
    "citext": TEXT,
    "bytea": st.binary(max_size=40),
    "float8": st.floats(),
    "numeric": st.decimals(),
    "int8": st.integers(-(2**63), 2**63 - 1),
    "timestamptz": st.datetimes().map(str) | st.sampled_from(["infinity", "0044-03-15 BC"]),
    "interval": st.timedeltas(),
    "text[]": st.lists(TEXT, min_size=1, max_size=3),
    "jsonb": st.sampled_from(["null", '{"a": [1e400, "\\n"]}', "-0.10"]),
}
COLUMNS = st.sampled_from(sorted(VALUES)).flatmap(
    lambda type_: st.tuples(st.just(type_), st.lists(st.none() | VALUES[type_], max_size=5))
)
EXTRAS = [
    "CREATE INDEX ON {table} USING hash ({column})",
    "CREATE VIEW {schema}.seen AS SELECT {column} FROM {table} WHERE id > 1",
    "CREATE MATERIALIZED VIEW {schema}.stored AS TABLE {table}; DELETE FROM {table} WHERE id = 1",
    "CREATE TABLE {schema}.child () INHERITS ({table}); INSERT INTO {schema}.child (id) VALUES (0)",
    "ALTER TABLE {table} ADD twice int GENERATED ALWAYS AS (id * 2) STORED",
    "ALTER TABLE {table} ADD gone int DEFAULT 1, ADD late int DEFAULT 7;"
    " ALTER TABLE {table} DROP gone",
    "ALTER TABLE {table} ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY;"
    " CREATE POLICY own ON {table} TO app USING (id <> 2)",
]
BY_NAME = """
CREATE SCHEMA app CREATE TABLE notes (body text);
INSERT INTO notes VALUES ('found through $user');
SELECT lo_from_bytea(4711, 'large');
CREATE FUNCTION public.spelt_out() RETURNS text LANGUAGE plpgsql AS $$
  BEGIN RETURN (SELECT app.notes.body || ' at app.example.com' FROM APP.app."notes"); END $$;
"""
QUERIES = ["TABLE notes", "SELECT spelt_out()", "SELECT lo_get(4711)"]
RELATIONS = """SELECT format('SELECT r::text FROM %I.%I r ORDER BY 1', nspname, relname)
    FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace
    WHERE c.oid >= 16384 AND relkind IN ('r', 'v', 'm') ORDER BY 1"""


def query_results(service):
    with service.connect() as owner, service.connect("readonly") as reader:
        tables = [query for (query,) in rows(owner, RELATIONS)]
        sequences = "SELECT schemaname, sequencename, last_value FROM pg_sequences ORDER BY 1, 2"
        return {
            **{("owner", query): rows(owner, query) for query in [*tables, sequences, *QUERIES]},
            **{("readonly", query): rows(reader, query) for query in tables},
        }


@pytest.fixture(scope="module")
def backup(service):
    """Every example gets a schema of its own, so that one backup serves them all."""
    schemas = []

    @settings(max_examples=40)
    @given(NAMES, NAMES, NAMES, COLUMNS, st.sets(st.sampled_from(EXTRAS)))
    def fill(schema, table, column, contents, extras):
        schemas.append(f"{len(schemas)}{schema}")
        type_, values = contents
        names = {
            "schema": sql.Identifier(schemas[-1]),
            "table": sql.Identifier(schemas[-1], f"t{table}"),
            "column": sql.Identifier(f"c{column}"),
        }
        create = f"CREATE SCHEMA {{schema}}; CREATE TABLE {{table}} (id serial, {{column}} {type_})"
        owner.execute(sql.SQL(create).format(**names))
        for value in values:
            insert = sql.SQL(f"INSERT INTO {{table}} ({{column}}) VALUES ({{value}}::{type_})")
            owner.execute(insert.format(value=value, **names))
        for extra in sorted(extras, key=EXTRAS.index):
            owner.execute(sql.SQL(extra).format(**names))

    with service.connect() as owner:
        owner.execute("CREATE EXTENSION citext; CREATE ROLE bob")
        fill()
        owner.execute(BY_NAME)
    return service.back_up()


@pytest.mark.parametrize("names", [{}, {"database": "shop", "owner": "keeper"}], ids=str)
def test_every_query_answers_alike(service, backup, new_service, names):
    expected, copy = query_results(service), new_service(**names)
    assert sum(map(len, expected.values())) > 100
    copy.restore(backup)
    assert query_results(copy) == expected
    assert not list(copy.layout.config_folder.glob("*.json"))
    copy.sql("ALTER EXTENSION citext UPDATE; DROP EXTENSION citext CASCADE")


def test_an_owners_name_that_the_backup_has_given_away_is_refused(backup, new_service):
    with pytest.raises(DriverError, match=r"already has a role bob\. Choose another name"):
        new_service(owner="bob").restore(backup)
