"""GRANT, DENY, REVOKE, roles, ownership chains and EXECUTE AS."""

import pymssql
import pytest
from access.office import User
from server import Server, query

COUNT = "SELECT COUNT(*) FROM staff"


def test_the_default_is_no_access(office):
    login = f"{office.name}_new"
    office.admin(f"CREATE LOGIN {login} WITH PASSWORD = '{office.server.password}'")
    with pytest.raises(pymssql.Error):
        office.server.connect(office.name, login)
    outsider = User(office.server, "master", login)
    assert outsider("SELECT name FROM sys.databases ORDER BY name") == [("master",), ("tempdb",)]
    for name in (office.name, "absent"):
        assert outsider.refused(f"SELECT * FROM {name}.dbo.staff") == outsider.refused(f"USE {name}") == 916
    assert outsider.refused("CREATE DATABASE mine") == 262
    assert outsider("CREATE TABLE #t (n int); INSERT #t VALUES (1); SELECT n FROM #t") == [(1,)]


@pytest.mark.parametrize(
    "sql",
    ["SELECT * FROM {}", "SELECT absent FROM {}", "INSERT {} (id) VALUES (9)", "UPDATE {} SET id = 1", "DELETE {}"]
    + ["DROP TABLE {}", "ALTER TABLE {} ADD x int", "TRUNCATE TABLE {}", "DESCRIBE DETAIL {}", "EXEC {}"]
    + ["GRANT SELECT ON {} TO public", "OPTIMIZE {}", "EXEC sp_rename '{}', 'x'", "SELECT * FROM {}()"],
)
def test_a_hidden_table_gives_the_error_of_a_missing_one(office, sql):
    ann = office.user("ann")
    number, text = ann.error(sql.format("staff"))
    assert ann.error(sql.format("stuff")) == (number, text.replace("staff", "stuff"))
    assert office.admin(COUNT) == [(3,)]


@pytest.mark.parametrize("on", ["ON staff", "ON OBJECT::dbo.staff", "ON SCHEMA::dbo", ""])
def test_a_grant_holds_until_it_is_revoked_and_a_deny_wins(office, on):
    ann = office.user("ann", "CREATE ROLE inner_role; CREATE ROLE outer_role", f"GRANT SELECT {on} TO outer_role")
    assert ann.refused(COUNT) == 229
    office.admin("ALTER ROLE outer_role ADD MEMBER inner_role; EXEC sp_addrolemember 'inner_role', 'ann'")
    assert ann(COUNT) == [(3,)]
    assert ann.refused("DELETE staff") == 229
    office.admin("GRANT SELECT ON staff TO ann", f"DENY SELECT {on} TO inner_role")
    assert ann.refused(COUNT) == 229
    office.admin(f"REVOKE SELECT {on} FROM inner_role", f"REVOKE SELECT {on} FROM outer_role")
    assert ann(COUNT) == [(3,)]
    office.admin("REVOKE SELECT ON staff FROM ann")
    assert ann.refused(COUNT) == 229


@pytest.mark.parametrize(
    "grant",
    ["GRANT SELECT (id, name) ON staff TO ann", "GRANT SELECT ON staff TO ann; DENY SELECT (pay) ON staff TO ann"]
    + ["GRANT SELECT ON staff TO ann; REVOKE SELECT (pay) ON staff FROM ann"],
)
def test_columns(office, grant):
    ann = office.user("ann", grant, "GRANT UPDATE (name) ON staff TO ann")
    assert ann("SELECT name FROM staff WHERE id = 2") == [("Bo",)]
    for sql in (
        "SELECT * FROM staff",
        "SELECT id FROM staff WHERE pay > 0",
        "SELECT id FROM staff ORDER BY pay",
        "SELECT x FROM (SELECT MAX(pay) x FROM staff) t",
        "UPDATE staff SET name = pay",
        "UPDATE staff SET pay = 0",
        "UPDATE staff SET name = 'x' OUTPUT deleted.pay",
    ):
        assert ann.refused(sql) == 230, sql
    assert ann("UPDATE staff SET name = 'Al' OUTPUT inserted.name WHERE id = 1") == [("Al",)]
    office.admin("EXEC sp_rename 'staff.pay', 'wage', 'COLUMN'")
    assert ann.refused("SELECT wage FROM staff") == 230


STATEMENTS = {
    "SELECT * FROM staff": {"db_owner", "db_datareader"},
    "INSERT staff (id) VALUES (9)": {"db_owner", "db_datawriter"},
    "DELETE staff": {"db_owner", "db_datawriter"},
    "CREATE TABLE t (n int)": {"db_owner", "db_ddladmin"},
    "CREATE VIEW v AS SELECT 1 n": {"db_owner", "db_ddladmin"},
    "CREATE PROCEDURE p AS RETURN": {"db_owner", "db_ddladmin"},
    "CREATE INDEX i ON staff (name)": {"db_owner", "db_ddladmin"},
    "CREATE USER u WITHOUT LOGIN": {"db_owner", "db_accessadmin"},
    "CREATE ROLE r": {"db_owner", "db_securityadmin"},
    "GRANT SELECT ON staff TO public": {"db_owner", "db_securityadmin"},
    "ALTER ROLE db_owner ADD MEMBER ann": {"db_owner"},
    "DROP TABLE staff": {"db_owner", "db_ddladmin"},
    "CREATE LOGIN x WITH PASSWORD = 'x'": set(),
}


@pytest.mark.parametrize("role", sorted(set().union(*STATEMENTS.values())))
def test_fixed_roles(office, role):
    ann = office.user("ann", f"ALTER ROLE {role} ADD MEMBER ann")
    assert ann(f"SELECT IS_MEMBER('{role}'), IS_SRVROLEMEMBER('sysadmin')") == [(1, 0)]
    for sql, roles in STATEMENTS.items():
        if role in roles:
            ann(sql)
        else:
            assert ann.refused(sql) in (229, 262, 1088, 3701, 4613, 15151, 15247), sql


def test_a_denying_role_wins_over_a_grant(office):
    ann = office.user("ann", "GRANT SELECT, DELETE TO ann; ALTER ROLE db_denydatawriter ADD MEMBER ann")
    assert (ann(COUNT), ann.refused("DELETE staff")) == ([(3,)], 229)


def test_ownership_chains(office):
    ann = office.user(
        "ann",
        "CREATE VIEW names AS SELECT name FROM staff",
        "CREATE PROCEDURE fire @id int AS DELETE staff WHERE id = @id",
        "CREATE PROCEDURE dynamic AS EXEC ('SELECT * FROM staff')",
        "CREATE FUNCTION top_pay() RETURNS int AS BEGIN RETURN (SELECT MAX(pay) FROM staff) END",
        "CREATE FUNCTION ids() RETURNS TABLE AS RETURN SELECT id FROM staff",
    )
    for sql in ("SELECT * FROM names", "EXEC fire 1", "SELECT dbo.top_pay()", "SELECT * FROM ids()"):
        assert ann.refused(sql) == 229
    office.admin("GRANT SELECT ON names TO ann; GRANT SELECT ON ids TO ann; GRANT EXECUTE TO ann")
    assert ann("EXEC fire 1; SELECT (SELECT COUNT(*) FROM names), dbo.top_pay(), MIN(id) FROM ids()") == [(2, 7003, 2)]
    assert ann.refused("EXEC dynamic") == ann.refused("DELETE names") == ann.refused(COUNT) == 229
    office.admin("CREATE USER other WITHOUT LOGIN; ALTER AUTHORIZATION ON staff TO other")
    assert ann.refused("SELECT * FROM names") == ann.refused("EXEC fire 2") == 229


def test_no_chain_starts_in_a_users_own_schema_or_database(office):
    ann = office.user("ann", "CREATE SCHEMA own AUTHORIZATION ann", "GRANT CREATE VIEW, CREATE PROCEDURE TO ann")
    assert ann.refused("CREATE VIEW own.v AS SELECT pay FROM dbo.staff") == 229
    assert ann.refused("CREATE VIEW dbo.v AS SELECT pay FROM dbo.staff") == 2760
    ann("CREATE PROCEDURE own.p AS SELECT pay FROM dbo.staff")
    assert ann.refused("EXEC own.p") == 229
    assert ann.refused("ALTER AUTHORIZATION ON own.p TO dbo") == 15151
    assert ann.refused("CREATE PROCEDURE own.q WITH EXECUTE AS 'dbo' AS SELECT 1") == 15517

    office.admin(f"GRANT CREATE ANY DATABASE TO {ann.login}")
    ann(f"CREATE DATABASE {office.name}_mine")
    owner = User(office.server, f"{office.name}_mine", ann.login)
    owner(f"CREATE PROCEDURE p WITH EXECUTE AS OWNER AS SELECT pay FROM {office.name}.dbo.staff")
    assert (owner("SELECT USER_NAME()"), owner.refused("EXEC p")) == ([("dbo",)], 229)


def test_execute_as(office):
    ann = office.user("ann", "CREATE USER clerk WITHOUT LOGIN; GRANT SELECT ON staff TO clerk")
    assert office.admin.refused(f"EXECUTE AS USER = 'ann'; {COUNT}") == 229
    assert office.admin("EXECUTE AS USER = 'ann'; REVERT; SELECT USER_NAME()") == [("dbo",)]
    assert office.admin(f"EXECUTE AS LOGIN = '{ann.login}'; SELECT USER_NAME(), ORIGINAL_LOGIN()") == [("ann", "admin")]
    assert office.admin("EXECUTE AS USER = 'ann'; EXEC ('REVERT'); SELECT USER_NAME()") == [("ann",)]
    assert office.admin.refused("EXECUTE AS USER = 'ann' WITH NO REVERT; REVERT") == 15196
    assert ann.refused("EXECUTE AS USER = 'clerk'") == 15517
    assert ann.refused("EXECUTE AS LOGIN = 'admin'") == 15406
    office.admin(f"CREATE PROCEDURE p WITH EXECUTE AS 'clerk' AS EXEC ('{COUNT}')", "GRANT EXECUTE ON p TO ann")
    assert ann("EXEC p") == [(3,)]
    assert ann.refused(f"EXEC p; {COUNT}") == 229
    office.admin("GRANT IMPERSONATE ON USER::clerk TO ann")
    assert ann(f"EXECUTE AS USER = 'clerk'; {COUNT}") == [(3,)]


def test_grant_option(office):
    ann, bob = office.user("ann", "GRANT SELECT ON staff TO ann"), office.user("bob")
    assert ann.refused("GRANT SELECT ON staff TO bob") == 4613
    office.admin("GRANT SELECT ON staff TO ann WITH GRANT OPTION; DENY SELECT ON staff TO bob")
    ann("GRANT SELECT ON staff TO bob")
    assert bob.refused(COUNT) == 229
    office.admin("REVOKE SELECT ON staff FROM bob")
    ann("GRANT SELECT ON staff TO bob")
    assert bob(COUNT) == [(3,)]
    assert office.admin.refused("REVOKE SELECT ON staff FROM ann") == 4611
    office.admin("REVOKE GRANT OPTION FOR SELECT ON staff FROM ann CASCADE")
    assert (ann(COUNT), bob.refused(COUNT)) == ([(3,)], 229)


def test_changes_roll_back_and_reach_open_transactions(office):
    ann = office.user("ann", "BEGIN TRAN; GRANT SELECT ON staff TO ann; ROLLBACK")
    assert ann.refused(COUNT) == 229
    office.admin("GRANT SELECT ON staff TO ann")
    with ann.connect() as connection:
        assert query(connection, f"BEGIN TRAN; {COUNT}") == [(3,)]
        office.admin("REVOKE SELECT ON staff FROM ann")
        with pytest.raises(pymssql.Error, match="permission was denied"):
            query(connection, COUNT)


def test_a_new_object_or_user_inherits_nothing_from_its_namesake(office):
    ann = office.user("ann", "GRANT SELECT ON staff TO ann", "DROP TABLE staff; CREATE TABLE staff (id int)")
    assert ann.refused(COUNT) == 229
    office.admin(f"GRANT SELECT ON staff TO ann; DROP USER ann; CREATE USER ann FOR LOGIN {ann.login}")
    assert ann.refused(COUNT) == 229


def test_the_first_grant_makes_the_user_and_a_default_schema_comes_first(office):
    login = f"{office.name}_new"
    office.admin(f"CREATE LOGIN {login} WITH PASSWORD = '{office.server.password}'", "CREATE SCHEMA s")
    office.admin(f"GRANT SELECT, ALTER TO {login}; ALTER USER {login} WITH DEFAULT_SCHEMA = s")
    user = User(office.server, office.name, login)
    assert user(COUNT) == [(3,)]
    assert user(f"CREATE TABLE staff (n int); SELECT SCHEMA_NAME(), ({COUNT}), COUNT(*) FROM dbo.staff") == [
        ("s", 0, 3)
    ]


@pytest.mark.parametrize(
    ("sql", "number"),
    [
        ("CREATE USER ann WITHOUT LOGIN", 15023),
        ("CREATE USER x FOR LOGIN absent", 15007),
        ("DROP USER dbo", 15150),
        ("DROP LOGIN admin", 15434),
        ("CREATE SCHEMA s AUTHORIZATION ann; DROP USER ann", 15138),
        ("CREATE ROLE r; ALTER ROLE r ADD MEMBER ann; DROP ROLE r", 15144),
        ("CREATE ROLE r; CREATE ROLE s; ALTER ROLE r ADD MEMBER s; ALTER ROLE s ADD MEMBER r", 15413),
        ("GRANT SELECT ON staff TO absent", 15151),
        ("GRANT SELECT (absent) ON staff TO ann", 207),
        ("GRANT EXECUTE ON staff TO ann", 4606),
        ("GRANT SELECT TO db_datawriter", 4617),
        ("CREATE LOGIN x WITH PASSWORD = 'short', CHECK_POLICY = ON", 15118),
        ("CREATE USER x FROM EXTERNAL PROVIDER", 49000),
    ],
)
def test_mistakes(office, sql, number):
    office.user("ann")
    assert office.admin.refused(sql) == number


def test_a_lakehouse_keeps_its_permissions_over_a_restart(tmp_path):
    (tmp_path / "lake.Lakehouse/Tables").mkdir(parents=True)
    server = Server(tmp_path)
    with server:
        server.query(f"CREATE LOGIN ann WITH PASSWORD = '{server.password}'")
        server.query("CREATE TABLE a AS SELECT 1 n, 2 m", "lake")
        server.query("GRANT SELECT (n) ON a TO ann", "lake")
        assert User(server, "lake", "admin").refused("EXEC sp_rename 'a', 'b'") == 49000
    with server:
        ann = User(server, "lake", "ann")
        assert (ann("SELECT n FROM a"), ann.refused("SELECT m FROM a")) == ([(1,)], 230)


def test_a_writer_needs_no_right_to_the_functions_of_constraints(office):
    ann = office.user(
        "ann",
        "CREATE FUNCTION one() RETURNS int AS BEGIN RETURN (SELECT MIN(id) FROM staff) END",
        "CREATE TABLE t (a int CHECK (a > dbo.one()), b int DEFAULT dbo.one()); GRANT INSERT, SELECT ON t TO ann",
    )
    assert ann("INSERT t (a) VALUES (2); SELECT * FROM t") == [(2, 1)]
    assert ann.refused("INSERT t (a) VALUES (dbo.one())") == 229


def test_a_user_can_list_its_rights(office):
    ann = office.user("ann", "GRANT INSERT, SELECT (id) ON staff TO ann; ALTER ROLE db_backupoperator ADD MEMBER ann")
    mine = "SELECT subentity_name, permission_name FROM fn_my_permissions('dbo.staff', 'OBJECT') ORDER BY 1"
    assert ann(mine) == [("", "INSERT"), ("id", "SELECT")]
    assert ann("EXEC sp_table_privileges 'staff'") == [(office.name, "dbo", "staff", "dbo", "ann", "INSERT", "NO")]
    assert [row[:2] for row in ann("EXEC sp_helprolemember 'db_backupoperator'")] == [("db_backupoperator", "ann")]
    assert ann.refused("EXEC sp_spaceused") == 2812


def test_a_transfer_needs_both_ends_and_drops_the_permissions(office):
    ann = office.user("ann", "CREATE SCHEMA hr", "GRANT SELECT ON staff TO ann; GRANT ALTER ON SCHEMA::hr TO ann")
    move = "ALTER SCHEMA hr TRANSFER dbo.staff"
    assert ann.refused(move) == 15151
    assert ann.refused("RAISERROR('x', 1, 1) WITH LOG") == 2778
    office.admin("GRANT CONTROL ON staff TO ann")
    ann(move)
    assert ann.refused("SELECT id FROM hr.staff") == 229
    tables = office.server.workspace / f"{office.name}.Warehouse/Tables"
    assert [str(log.relative_to(tables)) for log in tables.glob("*/*/_delta_log")] == ["hr/staff/_delta_log"]


def test_binding_a_view_to_a_table_needs_references(office):
    ann = office.user(
        "ann", "CREATE SCHEMA own AUTHORIZATION ann", "GRANT CREATE VIEW TO ann; GRANT SELECT ON staff TO ann"
    )
    bind = "CREATE VIEW own.v WITH SCHEMABINDING AS SELECT id FROM dbo.staff"
    assert ann.refused(bind) == 229
    office.admin("GRANT REFERENCES ON staff TO ann")
    ann(bind)
    assert office.admin.refused("DROP TABLE staff") == 3729
