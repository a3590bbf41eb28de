"""--fabric-strict refuses what Fabric does, and only that. Without the flag, the same statements run."""

import subprocess
from itertools import count

import pyarrow as pa
import pymssql
import pytest
from deltalake import write_deltalake
from server import BINARY, Server, query

OWN = 49450
TABLE = """CREATE TABLE Orders (Id int NOT NULL, small smallint, amount decimal(10,2), note varchar(20),
                                at datetime2(3), serial bigint IDENTITY)"""
RECURSIVE = "WITH n AS (SELECT 1 AS i UNION ALL SELECT i + 1 FROM n WHERE i < 3) SELECT i FROM n"
UNSTORABLE = "tinyint money smallmoney datetime smalldatetime datetimeoffset(6) nchar nvarchar(9) text ntext image xml"

REFUSED = [
    (OWN, "recursive", RECURSIVE),
    (OWN, "recursive", "CREATE VIEW v AS " + RECURSIVE),
    (OWN, "recursive", "CREATE PROCEDURE p AS BEGIN TRY IF 1 = 0 " + RECURSIVE + " END TRY BEGIN CATCH END CATCH"),
    (OWN, "recursive", f"EXEC ('{RECURSIVE}')"),
    (OWN, "FOR XML", "SELECT Id FROM Orders FOR XML PATH"),
    (OWN, "FOR XML", "UPDATE Orders SET note = STUFF((SELECT ',' + note FROM Orders FOR XML PATH('')), 1, 1, '')"),
    (OWN, "computed", "ALTER TABLE Orders ADD twice AS Id * 2"),
    (OWN, "RECOVERY", "ALTER DATABASE CURRENT SET RECOVERY SIMPLE"),
    (OWN, "RESEED", "DBCC CHECKIDENT ('Orders', RESEED, 5)"),
    (OWN, "FOR JSON", "DECLARE @json varchar(max) = (SELECT Id FROM Orders FOR JSON PATH)"),
    (15816, "sys.tables", "SELECT 1 FROM Orders, sys.tables"),
    (15816, "INFORMATION_SCHEMA", "INSERT Orders (Id) SELECT COUNT(*) FROM INFORMATION_SCHEMA.TABLES"),
    (15816, "sys.tables", "SELECT object_id INTO listed FROM sys.tables"),
    (208, "orders for Orders", "SELECT 1 FROM orders"),
    (208, "DBO for dbo", "SELECT 1 FROM DBO.Orders"),
    (208, "another case", "SELECT 1 FROM information_schema.TABLES"),
    (208, "another case", "WITH Some_rows AS (SELECT 1 AS x) SELECT x FROM some_rows"),
    (208, "another case", "DROP TABLE ORDERS"),
    (207, "ID for Id", "SELECT ID FROM Orders"),
    (207, "another case", "SELECT Id AS Number FROM Orders ORDER BY number"),
    (207, "another case", "INSERT Orders (id) VALUES (1)"),
    (207, "another case", "UPDATE Orders SET NOTE = ''"),
    (4104, "O for o", "SELECT O.Id FROM Orders o"),
    (OWN, "over Delta", "SELECT * FROM OPENROWSET(BULK 'Tables/dbo/Orders', FORMAT = 'DELTA')"),
    (
        OWN,
        "external tables",
        "IF 1 = 0 CREATE EXTERNAL TABLE e (n int) WITH (LOCATION = 'e', DATA_SOURCE = s, FILE_FORMAT = f)",
    ),
    (OWN, "make users", "CREATE USER clerk WITHOUT LOGIN"),
    (OWN, "SET ROWCOUNT", "SET ROWCOUNT 5"),
    (OWN, "cursors", "DECLARE c CURSOR FOR SELECT 1"),
    (OWN, "savepoints", "BEGIN TRAN SAVE TRAN here COMMIT"),
    (OWN, "named transactions", "BEGIN TRAN nightly COMMIT"),
    (OWN, "EXPLAIN", "EXPLAIN SELECT 1"),
    (OWN, "DESCRIBE DETAIL", "DESCRIBE DETAIL Orders"),
    (OWN, "DESCRIBE HISTORY", "DESCRIBE HISTORY Orders"),
    (OWN, "OPTIMIZE", "OPTIMIZE Orders"),
    (OWN, "VACUUM", "VACUUM Orders"),
    (OWN, "GENERATE", "GENERATE symlink_format_manifest FOR TABLE Orders"),
    (OWN, "PARTITIONED BY", "CREATE TABLE t (x int, y int) PARTITIONED BY (y)"),
    (OWN, "RESTORE TABLE", "RESTORE TABLE Orders TO VERSION AS OF 0"),
    (OWN, "TBLPROPERTIES", "CREATE TABLE t (x int) TBLPROPERTIES ('owner' = 'me')"),
    (OWN, "TBLPROPERTIES", "ALTER TABLE Orders SET TBLPROPERTIES ('owner' = 'me')"),
    (OWN, "lakehouse", "INSERT lake.dbo.events (id) VALUES (2)"),
    (OWN, "lakehouse", "DELETE lake.dbo.events WHERE id = 2"),
    (OWN, "lakehouse", "TRUNCATE TABLE lake.dbo.events"),
    (OWN, "lakehouse", "ALTER TABLE lake.dbo.events ADD more int"),
    (OWN, "lakehouse", "CREATE TABLE lake.dbo.made (x int)"),
    (OWN, "lakehouse", "DROP TABLE lake.dbo.doomed"),
    (OWN, "slash", "CREATE TABLE [a/b] (x int)"),
    (OWN, "slash", r"CREATE SCHEMA [a\b]"),
    (OWN, "collations", "CREATE DATABASE classic COLLATE SQL_Latin1_General_CP1_CI_AS"),
    (OWN, "collations", "CREATE TABLE t (x varchar(9) COLLATE Latin1_General_CI_AS)"),
    *[(24574, name, f"CREATE TABLE t (x {name})") for name in UNSTORABLE.split()],
    (24574, "datetime", "CREATE TABLE t AS SELECT GETDATE() AS now"),
    (24574, "nvarchar", "ALTER TABLE Orders ADD x nvarchar(9)"),
    (24597, "six digits", "CREATE TABLE t (x datetime2)"),
    (OWN, "bigint", "CREATE TABLE t (x int IDENTITY)"),
    (24742, "seed", "CREATE TABLE t (x bigint IDENTITY(1, 1))"),
    (24584, "constraints", "CREATE TABLE t (x int NOT NULL PRIMARY KEY NONCLUSTERED NOT ENFORCED)"),
    (24584, "constraints", "CREATE TABLE t (x int DEFAULT 1)"),
    (OWN, "DEFAULT", "ALTER TABLE Orders ADD DEFAULT 1 FOR small"),
    (OWN, "CHECK", "ALTER TABLE Orders ADD CHECK (Id > 0)"),
    (OWN, "NOT ENFORCED", "ALTER TABLE Orders ADD PRIMARY KEY NONCLUSTERED (Id)"),
    (OWN, "NONCLUSTERED", "ALTER TABLE Orders ADD PRIMARY KEY (Id) NOT ENFORCED"),
    (OWN, "indexes", "CREATE INDEX i ON Orders (Id)"),
    (OWN, "several columns", "CREATE STATISTICS s ON Orders (Id, note)"),
    (OWN, "cloning", "CREATE TABLE copy AS CLONE OF lake.dbo.events"),
    (24585, "NOT NULL", "ALTER TABLE Orders ADD x int NOT NULL"),
    (24585, "IDENTITY", "CREATE TABLE t (x int) ALTER TABLE t ADD y bigint IDENTITY"),
    (24585, "NOCHECK", "ALTER TABLE Orders NOCHECK CONSTRAINT ALL"),
    (24585, "wider", "ALTER TABLE Orders ALTER COLUMN note varchar(10)"),
    (24585, "wider", "ALTER TABLE Orders ALTER COLUMN amount decimal(10,3)"),
    (24585, "wider", "ALTER TABLE Orders ALTER COLUMN small varchar(20)"),
    (24585, "NOT NULL", "ALTER TABLE Orders ALTER COLUMN small smallint NOT NULL"),
    (
        24585,
        "collation",
        "ALTER TABLE Orders ALTER COLUMN note varchar(20) COLLATE Latin1_General_100_CI_AS_KS_WS_SC_UTF8",
    ),
    (24585, "identity", "ALTER TABLE Orders ALTER COLUMN serial bigint"),
    (24585, "statistics", "CREATE STATISTICS s ON Orders (small) ALTER TABLE Orders ALTER COLUMN small int"),
]

ALLOWED = [
    "WITH a AS (SELECT Id FROM dbo.Orders), b AS (SELECT a.Id FROM a) SELECT Id AS n FROM b ORDER BY n FOR JSON PATH",
    "DECLARE @name nvarchar(9) = N'x', @at datetime = GETDATE() INSERT Orders (Id, note, at) VALUES (1, @name, @at)",
    "BEGIN TRAN UPDATE Orders SET note = 'a' COLLATE Latin1_General_CI_AS COMMIT",
    "IF EXISTS (SELECT 1 FROM sys.tables) SELECT COUNT(*) FROM Orders JOIN lake.dbo.events ON id = Orders.Id",
    "CREATE TABLE #t (name nvarchar(128) PRIMARY KEY) INSERT #t SELECT name FROM sys.tables",
    "CREATE TABLE t AS SELECT Id, CAST(GETDATE() AS datetime2(6)) AS now FROM Orders",
    "CREATE TABLE copy AS CLONE OF Orders TRUNCATE TABLE copy DROP TABLE copy",
    "ALTER TABLE Orders ADD CONSTRAINT pk PRIMARY KEY NONCLUSTERED (Id) NOT ENFORCED, x time(6) NULL",
    "ALTER TABLE lake.dbo.events ADD CONSTRAINT uq UNIQUE NONCLUSTERED (id) NOT ENFORCED",
    "ALTER TABLE Orders DROP COLUMN note",
    "ALTER TABLE Orders ALTER COLUMN small bigint",
    "ALTER TABLE Orders ALTER COLUMN Id decimal(12,2)",
    "ALTER TABLE Orders ALTER COLUMN note varchar(max)",
    "ALTER TABLE Orders ALTER COLUMN at datetime2(6)",
    "EXEC sp_tables EXEC sp_columns 'Orders' EXEC sp_pkeys 'Orders' EXEC sp_fkeys 'Orders' EXEC sp_datatype_info",
    "EXEC sp_statistics 'Orders' EXEC sp_special_columns 'Orders'",
]

NUMBERS = count()


def serve(tmp_path_factory, *flags):
    workspace = tmp_path_factory.mktemp("strict")
    for table in ["events", "doomed"]:
        write_deltalake(workspace / "lake.Lakehouse/Tables" / table, pa.table({"id": [1]}))
    return Server(workspace, *flags)


@pytest.fixture(scope="module")
def strict(tmp_path_factory):
    with serve(tmp_path_factory, "--fabric-strict") as server:
        yield server


@pytest.fixture(scope="module")
def lenient(tmp_path_factory):
    with serve(tmp_path_factory) as server:
        yield server


def run(server, sql, options=""):
    name = f"w{next(NUMBERS)}"
    with server.connect() as connection:
        query(connection, f"CREATE DATABASE {name} {options}")
        query(connection, f"USE {name} {TABLE}")
        return query(connection, sql)


@pytest.mark.parametrize(("number", "feature", "sql"), REFUSED)
def test_refused_only_with_the_flag(strict, lenient, number, feature, sql):
    with pytest.raises(pymssql.Error) as failure:
        run(strict, sql)
    found, message = failure.value.args
    assert (found, feature.encode() in message, b"--fabric-strict" in message) == (number, True, True), message
    run(lenient, sql)


@pytest.mark.parametrize("sql", ALLOWED)
def test_what_fabric_allows_runs_to_its_end(strict, sql):
    assert run(strict, sql + "; SELECT @@ERROR") == [(0,)]


def test_a_case_insensitive_warehouse_takes_any_case(strict):
    sql = "INSERT ORDERS (ID) VALUES (7) SELECT O.id FROM DBO.orders o"
    assert run(strict, sql, "COLLATE Latin1_General_100_CI_AS_KS_WS_SC_UTF8") == [(7,)]


def test_nothing_of_a_refused_batch_runs_and_the_error_has_its_line(tmp_path):
    def sql(text):
        command = [BINARY, "sql", tmp_path, "--fabric-strict", "--format", "csv", "-Q", text]
        return subprocess.run(command, capture_output=True, text=True, check=False)

    refused = sql("CREATE DATABASE early\nIF 1 = 0\n  SET ROWCOUNT 1")
    assert refused.returncode == 1
    assert "Line 3" in refused.stderr
    assert sql("SELECT COUNT(*) AS n FROM sys.databases WHERE name = 'early'").stdout.split() == ["n", "0"]
