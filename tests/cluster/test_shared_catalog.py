"""Two servers on one catalog in PostgreSQL: with one folder, and with a folder each and their warehouses in S3."""

import re
from concurrent.futures import ThreadPoolExecutor
from itertools import count, cycle
from pathlib import Path
from shutil import copytree

import pytest
from postgres import Postgres
from server import Server, query, run_sql, run_tarn, wait_until
from sqllogic import read_records, run_file
from stores.services import Minio
from warehouse import transfers

SQL = Path(__file__).parent.parent / "sql"
WITH_NAMED_CONNECTIONS = sorted(
    str(path.relative_to(SQL))
    for folder in ("changes", "definitions", "routines", "transactions")
    for path in (SQL / folder).glob("*.slt")
    if len({record.connection for record in read_records(path)}) > 1
)
NUMBERS = count()


@pytest.fixture(scope="module")
def postgres(tmp_path_factory):
    with Postgres(tmp_path_factory.mktemp("postgres")) as running:
        yield running


@pytest.fixture(scope="module")
def minio(tmp_path_factory):
    with Minio(tmp_path_factory.mktemp("store")) as running:
        yield running


@pytest.fixture
def uri(postgres):
    return postgres.uri(postgres.new_database())


@pytest.fixture(scope="module", params=["one folder", "s3"])
def pair(request, postgres, tmp_path_factory):
    flags, launcher = ["--catalog", postgres.uri(postgres.new_database())], []
    folders = [tmp_path_factory.mktemp("workspace")] * 2
    if request.param == "s3":
        store = request.getfixturevalue("minio")
        flags += ["--warehouse-location", f"{store.root}/houses"]
        launcher = store.launcher(store.port)
        folders[1] = tmp_path_factory.mktemp("workspace")
    with Server(folders[0], *flags, launcher=launcher) as a, Server(folders[1], *flags, launcher=launcher) as b:
        # Each start sets the one password of admin.
        a.password = b.password
        yield a, b


@pytest.fixture
def database(pair):
    name = f"w{next(NUMBERS)}"
    pair[0].query(f"CREATE DATABASE {name}")
    return name


@pytest.mark.parametrize("name", WITH_NAMED_CONNECTIONS)
def test_transactions_with_their_connections_on_both_servers(pair, name):
    database = "_".join(Path(name).with_suffix("").parts)
    pair[0].query(f"CREATE DATABASE {database}")
    servers = cycle(pair)
    run_file(SQL / name, lambda: next(servers).connect(database))


def test_a_commit_is_visible_to_the_next_statement_on_the_other(pair, database):
    with pair[0].connect(database) as a, pair[1].connect(database) as b:
        query(a, "CREATE TABLE t (id int IDENTITY, n int)")
        for number in range(1, 11):
            writer, reader = (a, b) if number % 2 else (b, a)
            query(writer, f"INSERT t VALUES ({number})")
            assert query(reader, "SELECT COUNT(DISTINCT id), MAX(n) FROM t") == [(number, number)]


def test_racing_transfers_are_each_whole(pair):
    pair[0].query(transfers.SET_UP)

    def work(worker):
        with pair[worker % 2].connect("bank") as connection:
            for number in range(worker + 1, 49, 6):
                while True:
                    try:
                        query(connection, transfers.transfer(number))
                        break
                    except Exception as error:
                        assert error.args[0] == 24556
                transfers.audit(connection)

    with ThreadPoolExecutor(6) as pool:
        list(pool.map(work, range(6)))
    for server in pair:
        with server.connect("bank") as connection:
            assert transfers.numbers(transfers.audit(connection)) == set(range(1, 49))


def test_a_vacuum_spares_what_the_other_server_reads_and_writes(pair, database):
    vacuum = "VACUUM t RETAIN 0 HOURS"
    with pair[0].connect(database) as a, pair[1].connect(database) as b:
        query(a, "SELECT 1 n INTO t; SELECT 0 n INTO other")
        query(a, "BEGIN TRAN; SELECT * FROM other")
        query(b, "TRUNCATE TABLE t")
        assert query(b, vacuum) == []
        assert query(a, "SELECT * FROM t; COMMIT") == [(1,)]
        assert len(query(b, vacuum)) == 1

        query(a, "BEGIN TRAN; INSERT t VALUES (2)")
        assert query(b, vacuum) == []
        query(a, "COMMIT")
        assert query(b, "SELECT * FROM t") == [(2,)]


def test_a_dropped_table_goes_once_no_server_reads_it(pair, database, request):
    with pair[0].connect(database) as a, pair[1].connect(database) as b:
        location = query(a, "SELECT 1 n INTO t; SELECT 0 n INTO other; DESCRIBE DETAIL t")[0][4]

        def exists():
            if location.startswith("s3:"):
                return bool(request.getfixturevalue("minio").keys(location.split("/", 3)[3] + "/"))
            return Path(location).exists()

        query(a, "BEGIN TRAN; SELECT * FROM other")
        query(b, "DROP TABLE t; SELECT 1 n INTO later")
        assert exists() and query(a, "SELECT * FROM t; COMMIT") == [(1,)]
        wait_until(lambda: not exists())


def test_tokens_and_credentials_are_shared_and_the_password_is_not_shown(pair, database, postgres):
    a, b = pair
    catalog = a.flags[:2]
    bearer = {"Authorization": "Bearer " + a.create_token("Shared", *catalog)}
    assert b.call("POST", "/api/v1/queries", {"sql": "SELECT 1"}, bearer)[0] == 200
    assert "already" in run_tarn("token", "create", b.workspace, "SHARED", *catalog).stderr
    assert run_tarn("token", "revoke", b.workspace, "shared", *catalog).returncode == 0
    assert a.call("POST", "/api/v1/queries", {"sql": "SELECT 1"}, bearer)[0] == 401

    a.query("CREATE DATABASE SCOPED CREDENTIAL c WITH IDENTITY = 'S3 Access Key', SECRET = 'a:b'", database)
    assert b.query("SELECT name FROM sys.database_scoped_credentials", database) == [("c",)]
    stored = [path.read_bytes() for path in (a.workspace / ".tarn").glob("*.json")]
    assert stored and not any(postgres.password.encode() in content for content in stored)


def test_any_text_can_be_stored(pair, database):
    pair[0].query("DECLARE @z char = CHAR(0); EXEC ('CREATE VIEW [ü\\x?] AS SELECT 1 n /* ' + @z + ' */')", database)
    assert pair[1].query("SELECT * FROM [ü\\x?]", database) == [(1,)]


def test_a_backup_is_restored_to_another_catalog(pair, database, uri, tmp_path):
    a, _ = pair
    a.query("CREATE TABLE t (id int IDENTITY, n int); INSERT t VALUES (5)", database)
    assert run_tarn("backup", a.workspace, tmp_path / "backup", *a.flags, launcher=a.launcher).stderr == ""
    assert run_tarn("check", a.workspace, *a.flags, launcher=a.launcher).returncode == 0
    assert run_tarn("restore", tmp_path / "backup", tmp_path / "new", "--catalog", uri).stderr == ""
    result = run_sql(
        tmp_path / "new", "INSERT t VALUES (6); SELECT * FROM t ORDER BY 1", "--catalog", uri, "-d", database
    )
    assert result.stdout.split() == ["id,n", "1,5", "2,6"]
    assert a.query("SELECT n FROM t", database) == [(5,)]


def test_a_moved_catalog_is_whole_and_the_old_one_is_refused(tmp_path, uri, postgres):
    with Server(tmp_path) as server:
        server.query("CREATE DATABASE w")
        server.query(
            "CREATE TABLE t (id int IDENTITY PRIMARY KEY, n int); INSERT t VALUES (1); UPDATE t SET n = 2", "w"
        )
        token = server.create_token("kept")
        assert "another process" in run_tarn("move-catalog", tmp_path, "--catalog", uri).stderr
    assert "move-catalog" in run_sql(tmp_path, "SELECT 1", "--catalog", uri).stderr

    moved = run_tarn("move-catalog", tmp_path, "--catalog", uri)
    assert moved.returncode == 0 and postgres.password not in moved.stdout
    assert "already" in run_tarn("move-catalog", tmp_path, "--catalog", uri).stderr
    assert "--catalog" in run_sql(tmp_path, "SELECT 1").stderr
    assert "does not hold" in run_sql(tmp_path, "SELECT 1", "--catalog", postgres.uri("postgres")).stderr
    with Server(tmp_path, "--catalog", uri) as server:
        assert server.query("RESTORE t TO VERSION AS OF 1; INSERT t VALUES (3); SELECT * FROM t ORDER BY 1", "w") == [
            (1, 1),
            (2, 3),
        ]
        assert (
            server.call("POST", "/api/v1/queries", {"sql": "SELECT 1"}, {"Authorization": f"Bearer {token}"})[0] == 200
        )


def test_a_move_that_is_cut_short_at_any_step_can_be_run_again(tmp_path, postgres):
    run_sql(tmp_path / "original", "CREATE DATABASE w; SELECT 7 n INTO w.dbo.t")
    for step in count(1):
        workspace, uri = tmp_path / str(step), postgres.uri(postgres.new_database())
        copytree(tmp_path / "original", workspace, symlinks=True)
        cut = run_tarn("move-catalog", workspace, "--catalog", uri, launcher=["env", f"TARN_EXIT_AT_OPERATION={step}"])
        if cut.returncode == 0:
            assert step > 5
            break
        assert run_tarn("move-catalog", workspace, "--catalog", uri).stderr == ""
        assert run_sql(workspace, "SELECT * FROM w.dbo.t", "--catalog", uri).stdout.split() == ["n", "7"]


def test_a_catalog_in_use_takes_no_other_workspace(tmp_path, uri):
    run_sql(tmp_path / "first", "CREATE DATABASE w", "--catalog", uri)
    run_sql(tmp_path / "own", "CREATE DATABASE mine")
    assert "another workspace" in run_tarn("move-catalog", tmp_path / "own", "--catalog", uri).stderr
    assert run_sql(tmp_path / "own", "USE mine").returncode == 0
    assert "every server must share" in run_sql(tmp_path / "second", "SELECT 1", "--catalog", uri).stderr
    with Server(tmp_path / "first", "--catalog", uri):
        copytree(tmp_path / "first", tmp_path / "copy", symlinks=True)
        assert "copy" in run_sql(tmp_path / "copy", "SELECT 1", "--catalog", uri).stderr.split(":", 2)[2]


def test_servers_with_folders_of_their_own_make_no_local_warehouse(tmp_path, uri):
    with ThreadPoolExecutor(3) as pool:
        starts = pool.map(lambda name: run_sql(tmp_path / name, "SELECT 1", "--catalog", uri), "abb")
        assert [start.stderr for start in starts] == [""] * 3
    assert "47104" in run_sql(tmp_path / "a", "CREATE DATABASE w", "--catalog", uri).stderr


def test_a_catalog_of_format_7_is_upgraded(tmp_path, postgres):
    """Format 7 has the same tables."""
    name = postgres.new_database()
    run_sql(tmp_path, "CREATE DATABASE w; CREATE TABLE w.dbo.t AS SELECT 41 AS n", "--catalog", postgres.uri(name))
    with postgres.connect(name) as connection:
        connection.execute("UPDATE tarn.workspace SET format = 7")
    assert "42" in run_sql(tmp_path, "SELECT n + 1 FROM w.dbo.t", "--catalog", postgres.uri(name)).stdout
    with postgres.connect(name) as connection:
        assert connection.execute("SELECT format FROM tarn.workspace").fetchall() == [(8,)]


def test_a_newer_catalog_is_refused(tmp_path, postgres):
    name = postgres.new_database()
    run_sql(tmp_path, "SELECT 1", "--catalog", postgres.uri(name))
    with postgres.connect(name) as connection:
        connection.execute("UPDATE tarn.workspace SET format = 1000")
    assert "has format 1000" in run_sql(tmp_path, "SELECT 1", "--catalog", postgres.uri(name)).stderr


@pytest.mark.parametrize(
    "form",
    [
        "postgresql://admin:hunter2@{address}/postgres",
        "postgresql://{address}/postgres?user=admin&password=hunter2",
        "postgresql://admin:a@hunter2@{address}/postgres",
        "postgresql://admin:hunter2/a@{address}/postgres",
        "postgresql://admin:hunter2%zz@{address}/postgres",
        "postgresql://admin:hunter2@{address}/postgres?colour=red",
        "mysql://admin:hunter2@{address}/postgres",
    ],
)
def test_no_complaint_shows_the_password(tmp_path, postgres, form):
    uri = form.format(address=f"127.0.0.1:{postgres.port}")
    attempts = [run_sql(tmp_path, "SELECT 1", "--catalog", uri)]
    assert re.search("password authentication failed|must be a URI", attempts[0].stderr)
    if uri.startswith("postgresql"):
        attempts += [run_sql(tmp_path, "SELECT 1", uri), run_tarn("backup", uri, tmp_path / "backup")]
    assert all(attempt.returncode != 0 and "hunter2" not in attempt.stdout + attempt.stderr for attempt in attempts)
