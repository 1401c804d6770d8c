"""Where a definition names its database. In each case, § is a place that must get the new name."""

import pytest

from chandlery.controller.families.mysql.restore.definitions import ObjectDefinition
from chandlery.controller.families.mysql.restore.references import (
    AmbiguousReferenceError,
    DatabaseRename,
    ParsedSql,
)
from chandlery.controller.families.mysql.restore.rename import (
    DatabaseRenameError,
    rewrite_definitions,
)

RENAME = DatabaseRename("app", "copy")


@pytest.mark.parametrize(
    "text",
    [
        "SELECT §.t.c, §.f(1) FROM § . t",
        "SELECT 'app.t', \"app.t\", @app.t, myapp.t, App.t FROM t -- app.t\n# app.t\n/* app.t */",
        "SELECT 'it''s', 'a\\'b' FROM §.t WHERE 1--1 = §.f()",
        "SELECT /*!50000 §.f() */ 1",
        "CREATE DEFINER=`app`@`%` PROCEDURE p() LOAD INDEX INTO CACHE §.t",
        "SELECT app.id, app.*, §.app.id FROM §.app",
        "SELECT app.id FROM §.t app JOIN §.u ON app.id = u.id, §.v WHERE f(1, app.id)",
        "SELECT app.id FROM (§.t AS app, §.u) LEFT JOIN (SELECT app.x FROM §.app) d USING (id)",
        "SELECT app.id FROM §.t app FORCE INDEX FOR ORDER BY (i), §.u ORDER BY 1, app.id",
        "SELECT EXTRACT(YEAR FROM app.at), TRIM('x' FROM app.name) FROM §.app",
        "UPDATE LOW_PRIORITY §.t app, §.u SET app.a = 1, app.b = 2",
        "INSERT IGNORE INTO §.t SELECT * FROM app ON DUPLICATE KEY UPDATE a = app.a, b = app.b",
        "DELETE app FROM §.t app; TRUNCATE §.t; CALL §.p; DROP TABLE IF EXISTS §.t, §.u",
        "CREATE TABLE §.t LIKE §.app; RENAME TABLE §.t TO §.u, §.v TO §.w",
        "SELECT 1 FROM app WHERE a LIKE app.b AND REPLACE(app.a, app.b, app.c) FOR UPDATE",
        "CREATE TRIGGER §.x BEFORE UPDATE ON §.app FOR EACH ROW SET NEW.app = 1",
        "SELECT NEXT VALUE FOR §.s, NEXTVAL(§.s), SETVAL(§.s, 1) FROM app",
        "DECLARE r ROW TYPE OF §.app; DECLARE c TYPE OF app.c;",
        "SHOW TABLES FROM §; SHOW COLUMNS FROM app FROM §; ALTER DATABASE § COLLATE latin1_bin",
        "PREPARE s FROM 'SELECT ''app.t'' FROM §.t'",
        "SET @q = 'SELECT 1\\nFROM §.t'; PREPARE s FROM @q; INSERT INTO log VALUES ('app.t')",
        "DECLARE q text DEFAULT CONCAT('DELETE FROM §.', name); EXECUTE IMMEDIATE q USING 1",
        "SET @q = 'SELECT 1'; SET @q = CONCAT(@q, ' FROM §.t'); PREPARE s FROM @q",
    ],
)
def test_only_the_database_gets_the_new_name(text):
    for spelling in ("app", "`app`"):
        before = ParsedSql(text.replace("§", spelling), "")
        assert before.rename_database(RENAME) == text.replace("§", "`copy`")


@pytest.mark.parametrize(
    ("mode", "before", "after"),
    [
        ("ANSI_QUOTES", 'SELECT 1 FROM "app".t', "SELECT 1 FROM `copy`.t"),
        ("NO_BACKSLASH_ESCAPES", r"SELECT '\', app.f(), '\'", r"SELECT '\', `copy`.f(), '\'"),
        ("", r"SELECT '\', app.f(), \''", r"SELECT '\', app.f(), \''"),
        ("MSSQL", "SELECT 1 FROM [app].t", "SELECT 1 FROM `copy`.t"),
        (
            "",
            "SELECT 1 FROM information_schema.tables WHERE table_schema = 'app'",
            "SELECT 1 FROM information_schema.tables WHERE table_schema = 'copy'",
        ),
        (
            "",
            "SELECT 1 FROM mine WHERE table_schema = 'app'",
            "SELECT 1 FROM mine WHERE table_schema = 'app'",
        ),
    ],
)
def test_quotes_mean_what_the_mode_and_the_statement_make_them(mode, before, after):
    assert ParsedSql(before, mode).rename_database(RENAME) == after


@pytest.mark.parametrize(
    "text",
    [
        "SELECT 1 FROM app; LOAD INDEX INTO CACHE app.t",
        "SET @d = 'app'; SET @q = CONCAT('SELECT 1 FROM ', @d, '.t'); PREPARE s FROM @q",
        "SET @q = REPLACE('SELECT 1 FROM app.x', 'x', name); PREPARE s FROM @q",
        "SET @q = 'DELETE FROM app.t'; INSERT INTO log VALUES (@q); PREPARE s FROM @q",
        "EXECUTE IMMEDIATE CONCAT('SELECT 1 FROM ap', 'p.t')",
        "IF DATABASE() = 'app' THEN DO 1; END IF",
        "SELECT 1 FROM information_schema.tables WHERE table_schema IN ('app')",
    ],
)
def test_a_name_that_may_or_may_not_be_the_database_is_refused(text):
    with pytest.raises(AmbiguousReferenceError):
        ParsedSql(text, "").rename_database(RENAME)


def routine(kind, name, text):
    return ObjectDefinition(
        kind, name, "app@%", text, "", "UTC", "utf8mb4", "utf8mb4_bin", None, None
    )


@pytest.mark.parametrize(
    ("kind", "text"),
    [
        ("PROCEDURE", "CALL run('DELETE FROM app.t')"),
        ("PROCEDURE", "CALL through('DELETE FROM app.t')"),
        ("PROCEDURE", "SET @q = 'DELETE FROM app.t'"),
        ("FUNCTION", "RETURN 'DELETE FROM app.t'"),
    ],
)
def test_a_string_that_another_routine_may_run_is_refused(kind, text):
    others = [
        routine("PROCEDURE", "run", "SET @q = coalesce(text, @q, source()); PREPARE s FROM @q"),
        routine("PROCEDURE", "through", "CALL run(text)"),
        routine("PROCEDURE", "apart", "INSERT INTO log VALUES ('DELETE FROM app.t')"),
    ]
    assert rewrite_definitions(others, RENAME) == others
    with pytest.raises(DatabaseRenameError, match="`source` cannot be carried over"):
        rewrite_definitions([*others, routine(kind, "source", text)], RENAME)
