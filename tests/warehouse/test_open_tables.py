"""After each kind of statement, an outside reader finds what Tarn finds."""

import shutil

import pyarrow.parquet as pq
import pytest
from warehouse.open_tables import wait_for_checkpoint
from warehouse.outside_readers import SPARK, as_tuples, reader

THREE_ROWS = "CREATE TABLE t (id int NOT NULL, v varchar(10)); INSERT t VALUES (1, 'a'), (2, 'b'), (3, NULL)"
MERGE = """
    MERGE t USING (VALUES (1, 'm'), (2, NULL), (9, 'n')) s (id, v) ON t.id = s.id
    WHEN MATCHED AND s.v IS NULL THEN DELETE
    WHEN MATCHED THEN UPDATE SET v = s.v
    WHEN NOT MATCHED THEN INSERT VALUES (s.id, s.v);"""


def use_vectors(database, enabled):
    database(f"ALTER TABLE t SET TBLPROPERTIES ('delta.enableDeletionVectors' = '{str(enabled).lower()}')")


@pytest.mark.parametrize("vectors", [True, False])
def test_every_statement_that_changes_rows(either, vectors):
    either("CREATE TABLE t (id int NOT NULL, v varchar(10))")
    use_vectors(either, vectors)
    either.check([])
    either("INSERT t VALUES (1, 'a'), (2, 'b'), (3, NULL), (4, 'd'), (5, 'e')")
    either.check([(1, "a"), (2, "b"), (3, None), (4, "d"), (5, "e")])
    either("UPDATE t SET v = 'c' WHERE id = 3")
    assert any("deletionVector" in add for add in either.actions("add")) == vectors
    either.check([(1, "a"), (2, "b"), (3, "c"), (4, "d"), (5, "e")])
    either("DELETE t WHERE id = 4")
    either.check([(1, "a"), (2, "b"), (3, "c"), (5, "e")])
    either(MERGE)
    either.check([(1, "m"), (3, "c"), (5, "e"), (9, "n")])
    either("TRUNCATE TABLE t")
    either.check([])
    assert either.outside("SELECT COUNT(*) FROM {t}", version=either.describe("HISTORY t")[1]["version"]) == [(4,)]


def test_a_table_that_rewrites_stays_at_the_lowest_protocol(house):
    house("CREATE TABLE t (id int NOT NULL, v varchar(10)) TBLPROPERTIES ('delta.enableDeletionVectors' = 'false')")
    house("INSERT t VALUES (1, 'a'), (2, 'b'), (3, NULL)")
    house("DELETE t WHERE id = 2; UPDATE t SET v = 'c' WHERE id = 3")
    versions = range(len(house.describe("HISTORY t")))
    protocols = [protocol for version in versions for protocol in house.actions("protocol", version=version)]
    assert protocols == [{"minReaderVersion": 1, "minWriterVersion": 2}]
    house.check([(1, "a"), (3, "c")])


def test_tables_made_from_queries(either):
    either(THREE_ROWS)
    either("CREATE TABLE u AS SELECT id * 2 AS twice, v FROM t WHERE id < 3")
    either.check([(2, "a"), (4, "b")], "u")
    either("SELECT v AS [a (name)] INTO w FROM t WHERE id = 1")
    assert either.outside_table(table="w").to_pylist() == [{"a (name)": "a"}]


def test_computed_columns_and_cascades(house):
    house("CREATE TABLE parent (id int PRIMARY KEY); INSERT parent VALUES (1), (2)")
    house("CREATE TABLE t (id int REFERENCES parent ON DELETE CASCADE ON UPDATE CASCADE, v AS CONCAT('n', id))")
    house("INSERT t VALUES (1), (2); DELETE parent WHERE id = 1; UPDATE parent SET id = 5")
    house.check([(5, "n5")])


def test_a_transaction_is_one_commit_in_each_table(house):
    house(THREE_ROWS + "; CREATE TABLE u (id int)")
    before = len(house.describe("HISTORY t"))
    house("BEGIN TRAN; INSERT t VALUES (4, 'd'), (5, 'e'); DELETE t WHERE id IN (1, 4); DELETE t WHERE id = 2")
    house("INSERT u VALUES (7)")
    assert house.outside(table="u") == []
    house("COMMIT")
    house.check([(3, None), (5, "e")])
    house.check([(7,)], "u")
    assert len(house.describe("HISTORY t")) == before + 1
    assert house.actions("commitInfo")[0]["txnId"] == house.actions("commitInfo", "u")[0]["txnId"]


def test_changes_of_columns(either):
    either(THREE_ROWS)
    either("ALTER TABLE t ADD w bigint")
    either("INSERT t VALUES (4, 'd', 40)")
    either.check([(1, "a", None), (2, "b", None), (3, None, None), (4, "d", 40)])
    either("EXEC sp_rename 't.v', 'value', 'COLUMN'")
    either("ALTER TABLE t DROP COLUMN w")
    either("ALTER TABLE t ADD w int")
    either("UPDATE t SET w = 7 WHERE id = 2")
    either.check([(1, "a", None), (2, "b", 7), (3, None, None), (4, "d", None)])
    assert either.outside_table().column_names == ["id", "value", "w"]
    either("ALTER TABLE t ALTER COLUMN w varchar(12)")
    assert either.outside("SELECT id FROM {t} WHERE w = '7' AND value = 'b'") == [(2,)]


@pytest.mark.skipif(not SPARK, reason="deltalake cannot read a table with type widening")
def test_widening_keeps_the_files(either):
    either("CREATE TABLE t (i int, r real, d decimal(5,1)); INSERT t VALUES (1, 0.5, 2)")
    for column in ("i bigint", "r float", "d decimal(25,3)"):
        either(f"ALTER TABLE t ALTER COLUMN {column}")
        assert not either.actions("add")
    either("INSERT t VALUES (5000000000, 0.1, 3)")
    either.check([(1, 0.5, 2), (5_000_000_000, 0.1, 3)])


def test_a_table_can_forbid_type_widening(either):
    either(THREE_ROWS)
    either("ALTER TABLE t SET TBLPROPERTIES ('delta.enableTypeWidening' = 'false')")
    either("ALTER TABLE t ALTER COLUMN id bigint")
    assert either.actions("remove")
    either("INSERT t VALUES (5000000000, 'd')")
    either.check([(1, "a"), (2, "b"), (3, None), (5_000_000_000, "d")])


def test_clone_rename_and_restore(house):
    house(THREE_ROWS + "; DELETE t WHERE id = 1")
    house("CREATE TABLE c AS CLONE OF t")
    inodes = [{file.stat().st_ino for file in house.location(table).glob("*.parquet")} for table in "tc"]
    assert inodes[0] == inodes[1] != set()
    house("UPDATE c SET v = 'c' WHERE id = 2")
    house.check([(2, "b"), (3, None)])
    house("RESTORE TABLE t TO VERSION AS OF 1")
    house.check([(1, "a"), (2, "b"), (3, None)])
    house("DROP TABLE t")
    house("EXEC sp_rename 'c', 'renamed'")
    house.check([(2, "c"), (3, None)], "renamed")
    by_name = house.server.workspace / f"{house.name}.Warehouse/Tables/dbo/renamed"
    assert as_tuples(reader().table(by_name, "SELECT id FROM {t} ORDER BY 1", None)) == [(2,), (3,)]


def test_history_has_sparks_metrics(house):
    house(THREE_ROWS)
    use_vectors(house, False)
    house("UPDATE t SET v = 'c' WHERE id = 3")
    house(MERGE)
    house("DELETE t WHERE id = 9")
    history = {entry["operation"]: entry for entry in reader().history(house.location())}
    expected = {
        "WRITE": {"numFiles": 1, "numOutputRows": 3, "numOutputBytes": house.actions("add", version=1)[0]["size"]},
        "UPDATE": {"numUpdatedRows": 1, "numCopiedRows": 2, "numRemovedFiles": 1},
        "MERGE": {"numTargetRowsInserted": 1, "numTargetRowsUpdated": 1, "numTargetRowsDeleted": 1},
        "DELETE": {"numDeletedRows": 1, "numCopiedRows": 1, "numAddedFiles": 1},
    }
    for operation, metrics in expected.items():
        assert {name: int(history[operation]["operationMetrics"][name]) for name in metrics} == metrics
    assert history["WRITE"]["isBlindAppend"] and not history["UPDATE"]["isBlindAppend"]
    assert history["WRITE"]["engineInfo"].startswith("Tarn/")
    assert history["CREATE TABLE"]["version"] == 0


def test_a_checkpoint_stands_in_for_the_commits_before_it(either, tmp_path):
    either(THREE_ROWS)
    use_vectors(either, True)
    either("DELETE t WHERE id < 3; EXEC sp_rename 't.v', 'w', 'COLUMN'")
    either("DECLARE @i int = 10; WHILE @i < 115 BEGIN INSERT t VALUES (@i, 'x'); SET @i += 1 END")
    wait_for_checkpoint(either.location(), 100)
    copy = shutil.copytree(either.location(), tmp_path / "copy")
    for commit in sorted(copy.glob("_delta_log/0*.json"))[:100]:
        commit.unlink()
    totals = reader().table(copy, "SELECT COUNT(w) AS n, SUM(id) AS total FROM {t}", None)
    assert as_tuples(totals) == [(105, 3 + sum(range(10, 115)))]


def test_a_large_load_has_large_row_groups_with_dictionaries(house):
    house("CREATE TABLE n (i int); INSERT n VALUES " + ",".join(f"({i})" for i in range(1000)))
    house("""CREATE TABLE t AS SELECT a.i * 3000 + b.i * 3 + c.i AS id, IIF(b.i < 500, 'low', 'high') AS band
             FROM n a, n b, n c WHERE c.i < 3""")
    files = [pq.read_metadata(file) for file in house.location().glob("*.parquet")]
    groups = [file.row_group(index) for file in files for index in range(file.num_row_groups)]
    assert len(groups) >= 2 and all(1_000_000 <= group.num_rows <= 2_000_000 for group in groups)
    assert all(group.column(1).has_dictionary_page and group.column(1).total_compressed_size < 1e6 for group in groups)
    house("DELETE t WHERE id % 3 = 0")
    totals = house.outside("SELECT band, COUNT(*) AS n, SUM(id) AS total FROM {t} GROUP BY band ORDER BY 1")
    assert [count for _, count, _ in totals] == [1_000_000, 1_000_000]
    assert sum(total for _, _, total in totals) == sum(range(3_000_000)) - sum(range(0, 3_000_000, 3))
