"""Row-level security and dynamic data masking."""

import pymssql
import pytest
from server import query

IDS = "SELECT id FROM staff ORDER BY id"


def test_each_user_reads_and_changes_only_its_rows(office):
    ann, bob = office.user("ann"), office.user("bob", "GRANT SELECT, INSERT, UPDATE, DELETE ON staff TO ann, bob")
    office.filter_by_boss()
    for _ in range(2):
        assert (ann(IDS), bob(IDS)) == ([(1,), (2,)], [(3,)])
        assert (ann("SELECT COUNT(*), MAX(pay) FROM staff"), bob("SELECT COUNT(*) FROM staff")) == ([(2, 7002)], [(1,)])
    bob("UPDATE staff SET pay = 0; INSERT staff (id, boss) VALUES (4, 'nobody')")
    ann("MERGE staff USING (VALUES (1)) s(id) ON staff.id = s.id WHEN NOT MATCHED BY SOURCE THEN DELETE;")
    assert office.admin("SELECT id, pay FROM staff ORDER BY id") == [(1, 7001), (3, 0), (4, None)]
    office.admin("ALTER SECURITY POLICY own WITH (STATE = OFF)")
    assert len(ann(IDS)) == 3
    office.admin("ALTER SECURITY POLICY own WITH (STATE = ON)")
    assert len(ann(IDS)) == 1
    office.admin("DROP SECURITY POLICY own")
    assert len(ann(IDS)) == 3


def test_a_filter_holds_for_dbo_and_may_read_a_table_that_the_user_cannot(office):
    ann = office.user(
        "ann",
        "GRANT SELECT ON staff TO ann; CREATE TABLE allowed AS SELECT 'ann' who, 2 id",
        """CREATE FUNCTION f(@id int) RETURNS TABLE WITH SCHEMABINDING AS RETURN
           SELECT 1 ok FROM dbo.allowed WHERE who = USER_NAME() AND id = @id
                                           OR @id = CAST(SESSION_CONTEXT(N'id') AS int)""",
        "CREATE SECURITY POLICY p ADD FILTER PREDICATE dbo.f(id) ON dbo.staff WITH (STATE = ON)",
    )
    assert (ann(IDS), office.admin(IDS)) == ([(2,)], [])
    assert office.admin(f"EXEC sp_set_session_context N'id', 3, @read_only = 1; {IDS}") == [(3,)]
    assert ann.refused("EXEC sp_set_session_context 'id', 1, 1; EXEC sp_set_session_context 'id', 2") == 15664
    office.admin("ALTER TABLE staff ALTER COLUMN pay varchar(9); DROP SECURITY POLICY p")
    assert office.admin("SELECT pay FROM staff ORDER BY id") == [("7001",), ("7002",), ("7003",)]


@pytest.mark.parametrize(
    "condition",
    ["1 / (pay - 7003) < 1", "CAST(IIF(id = 3, email, '1') AS int) = 1", "pay * IIF(id = 3, 2000000, 1) > 0"],
)
def test_no_expression_is_tried_on_a_hidden_row(office, condition):
    ann = office.user("ann", "GRANT SELECT ON staff TO ann")
    office.filter_by_boss()
    assert ann(f"SELECT COUNT(*) FROM staff WHERE {condition}") == [(2,)]


@pytest.mark.parametrize(
    ("sql", "number"),
    [
        ("DROP FUNCTION is_boss", 3729),
        ("ALTER FUNCTION is_boss(@boss varchar(40)) RETURNS TABLE AS RETURN SELECT 1 ok", 3729),
        ("DROP TABLE staff", 3729),
        ("ALTER TABLE staff DROP COLUMN boss", 47203),
        ("EXEC sp_rename 'staff.boss', 'chief', 'COLUMN'", 47203),
        ("CREATE SECURITY POLICY second ADD FILTER PREDICATE dbo.is_boss(name) ON dbo.staff", 33264),
        ("ALTER SECURITY POLICY own ALTER FILTER PREDICATE dbo.is_boss(absent) ON dbo.staff", 207),
        ("ALTER SECURITY POLICY own ADD BLOCK PREDICATE dbo.is_boss(boss) ON dbo.staff", 49000),
    ],
)
def test_nothing_undoes_a_policy_in_passing(office, sql, number):
    ann = office.user("ann", "GRANT SELECT ON staff TO ann")
    office.filter_by_boss()
    assert office.admin.refused(sql) == number
    assert len(ann(IDS)) == 2


def test_the_four_masks(office):
    ann = office.user(
        "ann",
        """CREATE TABLE t (a varchar(9) MASKED WITH (FUNCTION = 'default()'),
             b char(2) MASKED WITH (FUNCTION = 'default()'), c date MASKED WITH (FUNCTION = 'default()'),
             d varchar(30) MASKED WITH (FUNCTION = 'email()'),
             e varchar(12) MASKED WITH (FUNCTION = 'partial(1, "-x-", 2)'),
             f int MASKED WITH (FUNCTION = 'random(5, 6)'));
           INSERT t VALUES ('secret', 'ab', '2020-02-02', 'joe@a.org', '555-1234', 99); INSERT t DEFAULT VALUES;
           GRANT SELECT ON t TO ann""",
    )
    [(a, b, c, d, e, f)] = ann("SELECT * FROM t WHERE a = 'secret'")
    assert (a, b, str(c), d, e) == ("XXXX", "XX", "1900-01-01", "jXXX@XXXX.com", "5-x-34") and f in (5, 6)
    assert ann("SELECT * FROM t WHERE a IS NULL") == [(None,) * 6]
    office.admin("GRANT UNMASK ON t (a) TO ann")
    assert ann("SELECT a, b FROM t WHERE f = 99") == [("secret", "XX")]
    office.admin("ALTER TABLE t ALTER COLUMN b DROP MASKED")
    assert ann("SELECT b, e FROM t WHERE f = 99") == [("ab", "5-x-34")]
    office.admin("GRANT UNMASK TO ann")
    assert ann("SELECT e FROM t WHERE f = 99") == [("555-1234",)]


@pytest.mark.parametrize(
    "sql",
    [
        "SELECT email + '', pay + 0, UPPER(email) FROM staff",
        "SELECT MAX(email), SUM(pay) / 3, STRING_AGG(email, ',') FROM staff",
        "SELECT email FROM staff GROUP BY email",
        "SELECT 'a' UNION SELECT email FROM staff",
        "SELECT LAG(pay) OVER (ORDER BY id), (SELECT MIN(email) FROM staff) FROM staff",
        "SELECT * FROM staff FOR JSON PATH",
        "SELECT value FROM staff CROSS APPLY STRING_SPLIT(email, '@')",
        "WITH c AS (SELECT email FROM staff) SELECT * FROM c a, c b",
        "DECLARE @e varchar(40); SELECT @e = email FROM staff; SELECT @e",
        "DECLARE @e varchar(40) = (SELECT MAX(email) FROM staff); SELECT @e",
        "SELECT * INTO #t FROM staff; SELECT * FROM #t",
        "DECLARE @t TABLE (e varchar(40)); INSERT @t SELECT email FROM staff; SELECT * FROM @t",
        "UPDATE staff SET name = email OUTPUT inserted.name, deleted.pay",
        "DECLARE @e varchar(40); DECLARE c CURSOR FOR SELECT email FROM staff; OPEN c; FETCH c INTO @e; SELECT @e",
        "SELECT * FROM everything",
        "EXEC all_staff",
        "BEGIN TRY SELECT 1 FROM staff WHERE email = 1 END TRY BEGIN CATCH SELECT ERROR_MESSAGE() END CATCH",
    ],
)
def test_no_masked_value_gets_out(office, sql):
    ann = office.user(
        "ann", "CREATE VIEW everything AS SELECT * FROM staff", "CREATE PROC all_staff AS SELECT * FROM staff"
    )
    office.admin("GRANT SELECT, UPDATE, EXECUTE TO ann")
    office.mask("email", "email()")
    office.mask("pay")
    shown = str(ann(sql)).lower()
    assert shown != "[]" and "secret" not in shown and "700" not in shown
    assert "secret" in str(office.admin(sql)).lower() or "700" in str(office.admin(sql))


def test_errors_show_no_hidden_value(office):
    ann = office.user("ann", "GRANT SELECT, UPDATE, ALTER ON staff TO ann; CREATE UNIQUE INDEX u ON staff (name, pay)")
    office.admin("UPDATE staff SET pay = 7001")
    office.mask("email")
    office.mask("pay")
    for sql in (
        "UPDATE staff SET name = 'x'",
        "ALTER TABLE staff ALTER COLUMN email int",
        "SELECT 1 FROM staff WHERE email = 1",
    ):
        text = ann.error(sql)[1]
        assert "secret" not in text and "7001" not in text


def test_a_dropped_or_renamed_column_stays_hidden_in_the_past(office):
    ann = office.user("ann", "GRANT SELECT ON staff TO ann")
    office.mask("email")
    office.mask("pay")
    then = office.now()
    with ann.connect() as early:
        query(early, "BEGIN TRAN; SELECT id FROM staff")
        office.admin("ALTER TABLE staff DROP COLUMN email")
        assert query(early, "SELECT MAX(email) FROM staff") == [("XXXX",)]
        office.admin("EXEC sp_rename 'staff.pay', 'wage', 'COLUMN'")
        with pytest.raises(pymssql.Error, match="lost a column"):
            query(early, "SELECT pay FROM staff")
    as_of = f" OPTION (FOR TIMESTAMP AS OF '{then}')"
    assert ann("SELECT MAX(pay) FROM staff" + as_of) == ann("SELECT MAX(wage) FROM staff") == [(0,)]
    assert ann.refused("SELECT email FROM staff" + as_of) == 230
    office.admin(f"CREATE TABLE old AS CLONE OF staff AT '{then}'")
    assert ann("SELECT MAX(email), MAX(pay) FROM old") == [("XXXX", 0)]


def test_a_partial_mask_shows_no_other_part(office):
    ann = office.user("ann", "GRANT SELECT, UPDATE ON staff TO ann")
    office.mask("name", 'partial(2, "-", 2)')
    office.mask("pay")
    assert ann("SELECT name, RTRIM(CAST(name AS char(40))) FROM staff WHERE id = 1") == [("-", "XXXX")]
    assert ann("SELECT CAST(name AS char(20)) FROM staff WHERE id = 1")[0][0].rstrip() == "XXXX"
    assert ann.refused("UPDATE staff SET name = CONCAT(pay, '....')") == 47204
    ann("UPDATE staff SET pay = pay + 1, name = 'new'")
    assert office.admin("SELECT MAX(pay), MAX(name) FROM staff") == [(7004, "new")]
    assert "new" not in ann.error("SELECT 1 FROM staff ORDER BY CAST(name AS int)")[1]
    assert "@secret" in ann.error("SELECT pay, CAST(email AS int) FROM staff")[1]


@pytest.mark.parametrize(
    "sql",
    [
        "ALTER FUNCTION h(@id int) RETURNS bit AS BEGIN RETURN 1 END",
        "DROP TABLE allowed",
        "EXEC sp_rename 'allowed', 'x'",
    ],
)
def test_what_a_predicate_uses_cannot_be_replaced(office, sql):
    office.admin(
        "CREATE TABLE allowed (id int)",
        "CREATE FUNCTION h(@id int) RETURNS bit AS BEGIN RETURN (SELECT COUNT(*) FROM allowed WHERE id = @id) END",
        "CREATE FUNCTION f(@id int) RETURNS TABLE AS RETURN SELECT 1 ok WHERE dbo.h(@id) = 1",
        "CREATE SECURITY POLICY p ADD FILTER PREDICATE dbo.f(id) ON dbo.staff",
    )
    assert office.admin.refused(sql) == 3729


def test_a_column_that_is_computed_from_a_masked_one_is_masked(office):
    ann = office.user(
        "ann", "GRANT SELECT, UPDATE ON staff TO ann; ALTER TABLE staff ADD twice AS pay * 2, next AS id + 1"
    )
    office.mask("pay")
    assert ann("SELECT twice, next FROM staff WHERE id = 1") == [(0, 2)]
    assert ann("UPDATE staff SET name = 'A' OUTPUT inserted.twice, deleted.twice WHERE id = 1") == [(0, 0)]
    assert office.admin("SELECT twice FROM staff WHERE id = 1") == [(14002,)]
    assert ann("SELECT definition FROM sys.computed_columns") == [(None,), (None,)]
    office.admin("GRANT ALTER ON staff TO ann; DENY SELECT (email) ON staff TO ann")
    assert "computed column" in ann.error("ALTER TABLE staff ADD copied AS email")[1]


def test_a_cascade_needs_no_permission_and_reaches_hidden_rows(office):
    bob = office.user(
        "bob",
        "CREATE TABLE teams (id int PRIMARY KEY); INSERT teams VALUES (1); GRANT SELECT, DELETE ON teams TO bob",
        "ALTER TABLE staff ADD team int NOT NULL DEFAULT 1 REFERENCES teams ON DELETE CASCADE",
    )
    office.filter_by_boss()
    assert bob.refused("DBCC CHECKIDENT (teams)") == bob.refused("TRUNCATE TABLE teams")
    bob("DELETE teams")
    assert office.admin(IDS) == []


@pytest.mark.parametrize("element", ["number AS {}", "CHECK ({} IS NULL)"])
def test_a_stored_expression_shows_no_denied_value_in_its_error(office, element):
    added = element.format("IIF(name = '', CAST(email AS int), NULL)")
    ann = office.user("ann", f"ALTER TABLE staff ADD {added}; GRANT UPDATE (name) ON staff TO ann")
    number, text = ann.error("UPDATE staff SET name = ''")
    assert (number, "secret" in text) == (245, False)
