"""BULK INSERT, where it differs from COPY INTO."""

from decimal import Decimal

import pyarrow as pa
import pytest
from deltalake import DeltaTable, QueryBuilder

TABLE = "CREATE TABLE t (id int IDENTITY, name varchar(9), price decimal(5,2) NOT NULL DEFAULT 7, twice AS price * 2)"
ROWS = "SELECT * FROM t ORDER BY id"


def test_the_file_has_tabs_no_quoting_and_a_field_for_every_column(house):
    path = house.write("a.dat", '50\t"a,b"\t1.505\t0\n\tc\t\t\n\t\t\t\n')
    house(f"{TABLE}; BULK INSERT t FROM '{path}'")
    expected = [(1, '"a,b"', Decimal("1.51"), Decimal("3.02")), (2, "c", 7, 14), (3, None, 7, 14)]
    assert house(ROWS) == expected
    table = DeltaTable(house.folder.parent / "Tables/dbo/t")
    outside = pa.table(QueryBuilder().register("t", table).execute(ROWS).read_all())
    assert [tuple(row.values()) for row in outside.to_pylist()] == expected


def test_csv_with_kept_identities_and_a_range_of_rows(house):
    path = house.write("a.txt", 'id,name,price,twice\r\n50,"a,b",1,\r\n60,c,2,\r\ntotal,,3,\r\n')
    options = "FORMAT = 'CSV', FIRSTROW = 2, LASTROW = 3, KEEPIDENTITY, TABLOCK, BATCHSIZE = 1, ORDER (id ASC)"
    assert house(f"{TABLE}; BULK INSERT dbo.t FROM '{path}' WITH ({options}); SELECT @@ROWCOUNT") == [(2,)]
    assert house(ROWS) == [(50, "a,b", 1, 2), (60, "c", 2, 4)]


def test_parquet_is_read_by_name(house):
    path = house.write("a.parquet", pa.table({"price": [3], "name": ["p"]}))
    house(f"{TABLE}; BULK INSERT t FROM '{path}' WITH (FORMAT = 'PARQUET')")
    assert house(ROWS) == [(1, "p", 3, 6)]


@pytest.mark.parametrize(
    ("content", "options", "cause"),
    [
        ("1,a,1,\n2,b,2,\n", "TABLOCK", "FIELDTERMINATOR"),
        ("1\ta\t1\t2\tmore\n", "TABLOCK", "5 fields"),
        ("id\tname\tprice\ttwice\n1\ta\t1\t\n", "TABLOCK", "FIRSTROW"),
        ("1\ta\t\t\n", "KEEPNULLS", "'price'"),
        ("1\ta\t1\t\n", "FORMATFILE = 'a.fmt'", "FORMATFILE"),
    ],
)
def test_a_refusal_names_its_cause(house, content, options, cause):
    house(TABLE)
    house.refuses(f"BULK INSERT t FROM '{house.write('a.dat', content)}' WITH ({options})", cause)
    assert house(ROWS) == []


def test_copy_into_leaves_out_a_computed_column(house):
    path = house.write("a.csv", "a,4\n")
    house(f"{TABLE}; COPY INTO t FROM '{path}'")
    assert house(ROWS) == [(1, "a", 4, 8)]
    assert house.refuses(f"COPY INTO t (name, twice) FROM '{path}'")[0] == 271
