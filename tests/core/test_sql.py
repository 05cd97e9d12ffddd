import random

import pytest

from workflows.core import sql


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ("SELECT 1 FROM t WHERE c<@Max AND b+@B>@a", {"Max", "B", "a"}),
        ("SELECT '@no', 'it''s @no', \"@no\", @yes", {"yes"}),
        ("SELECT 1 -- @no\n, @yes", {"yes"}),
        ("SELECT /* @no /* @no */ @no */ @yes", {"yes"}),
        ("SELECT $$ @no $$, $tag$ $$ @no $tag$, @yes", {"yes"}),
        (r"SELECT E'\' @no', 'c:\', @yes", {"yes"}),
        ("SELECT a @> b, a <@ b, v @@to_tsquery(@q), @ -5, 7 % 2 FROM t", {"q"}),
        ("SELECT @centre.owner, @größe, @x::int", {"centre", "größe", "x"}),
    ],
)
def test_parameters_are_found_outside_quotes_and_comments(text, names):
    assert sql.parse(text).parameters == names


def test_statements_keep_the_places_of_their_parameters():
    first, second = sql.parse("UPDATE t SET a = ';' WHERE id = @EntityId;; SELECT @centre.owner, 1; -- done").statements
    assert first == sql.Statement(("UPDATE t SET a = ';' WHERE id =", ""), (("EntityId",),), {"t"}, writes=True)
    assert second == sql.Statement(("SELECT", ", 1"), (("centre", "owner"),), set(), writes=False)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "no statement"),
        ("; -- nothing", "no statement"),
        ("UPDATE t SET a = 1; commit", "begin with commit"),
        ("/* x */ ROLLBACK", "begin with ROLLBACK"),
        ("DROP TABLE t", "begin with DROP"),
        ("SET statement_timeout = 0", "begin with SET"),
        ("PRAGMA foreign_keys = 0", "begin with PRAGMA"),
        ("DO $$ BEGIN END $$", "begin with DO"),
        ("SELECT * INTO copy FROM t", "SELECT INTO"),
        ("INSERT OR ROLLBACK INTO t VALUES (1)", "OR ROLLBACK"),
        ("SELECT 'open", "never closed"),
        ("SELECT $a$ open", "never closed"),
        ("SELECT /* /* */ 1", "never closed"),
        ("SELECT (1; SELECT 2)", "parentheses"),
        ("SELECT 1) + (2", "parentheses"),
        ("SELECT $1", "@Name"),
        ('SELECT * FROM U&"t"', "not supported"),
        ("SELECT '\x00'", "not text"),
        ("SELECT '\ud800'", "not text"),
    ],
)
def test_only_whole_data_statements_pass(text, cause):
    with pytest.raises(sql.SqlError, match=cause):
        sql.parse(text)


@pytest.mark.parametrize("table", ["auth_user", '"signoff_runtime_task"', "public . DJANGO_session", "'guardian_x'"])
@pytest.mark.parametrize(
    "text",
    [
        "SELECT * FROM {}",
        "SELECT * FROM ONLY ({})",
        "SELECT * FROM a, {} b",
        "SELECT * FROM a JOIN b ON a.where = b.id, {}",
        "SELECT * FROM (SELECT 1 WHERE true) a, {}",
        "SELECT * FROM (a CROSS JOIN {})",
        "SELECT * FROM a update, {}",
        "SELECT 1 AS distinct FROM {}",
        "SELECT extract(year FROM (SELECT d FROM {}))",
        "WITH x AS (TABLE {}) SELECT * FROM x",
        "WITH x AS (DELETE FROM {} RETURNING *) SELECT 1",
        "INSERT INTO {} VALUES (1)",
        "UPDATE {} SET a = 1",
        "UPDATE OR REPLACE {} SET a = 1",
        "UPDATE t SET a = 1 FROM {}",
        "DELETE FROM t USING u, {}",
    ],
)
def test_protected_tables_are_refused_wherever_a_table_can_stand(text, table):
    assert "invoice" in sql.parse(text.format("invoice")).tables
    with pytest.raises(sql.SqlError, match="off limits"):
        sql.parse(text.format(table))


@pytest.mark.parametrize(
    "text",
    [
        "SELECT set_config('role', 'x', false)",
        'SELECT pg_catalog."pg_sleep"(1)',
        "SELECT query_to_xml('select 1', true, true, '')",
        "SELECT * FROM information_schema.tables",
        "SELECT * FROM [sqlite_master]",
        "SELECT * FROM pragma_table_info('t')",
    ],
)
def test_catalogues_and_system_functions_are_refused(text):
    with pytest.raises(sql.SqlError, match="off limits"):
        sql.parse(text)


@pytest.mark.parametrize(
    "text",
    [
        "UPDATE invoice SET auth_code = 'auth_user', signoff_date = @Today WHERE signoff_date IS NULL",
        "INSERT INTO log (signoff_date, auth_code) SELECT i.signoff_date, auth_code FROM invoice i ORDER BY 1, auth_by",
        "SELECT extract(year FROM signoff_date) FROM a JOIN b ON a.auth_code IS DISTINCT FROM auth_by",
        "INSERT INTO t SELECT * FROM u ON CONFLICT (id) DO UPDATE SET a = 1, auth_code = 2",
    ],
)
def test_a_column_may_be_named_like_a_protected_table(text):
    assert len(sql.parse(text).statements) == 1


def test_any_text_is_read_or_refused_and_reads_the_same_again():
    parts = [*"'\"`$@;()-/*\\%.,eE \n1é", "--", "/*", "*/", "$$", "$a$", "@a", "@b.c", " FROM ", "t", "SELECT ", "''"]
    chance = random.Random(7)
    read = 0
    for _ in range(20_000):
        try:
            script = sql.parse("SELECT " + "".join(chance.choices(parts, k=chance.randrange(10))))
        except sql.SqlError:
            continue
        read += 1
        for statement in script.statements:
            (again,) = sql.parse(" @p ".join(statement.pieces)).statements
            assert again.paths == (("p",),) * len(statement.paths)
    assert read > 2000
