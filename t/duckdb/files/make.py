"""Writes the Parquet files beside it, which DuckDB cannot write. It needs pyarrow and pandas; no test runs it."""

import datetime
import decimal
import json
import pathlib

import pandas
import pyarrow as pa
import pyarrow.parquet as pq

HERE = pathlib.Path(__file__).parent
NEW_YEAR = 1767225600 * 10**9


def write(name, values, kind=None, metadata=None, **options):
    table = pa.table({"id": range(1, len(values) + 1), "v": pa.array(values, kind)}, metadata=metadata)
    pq.write_table(table, HERE / f"{name}.parquet", **options)


write("nanoseconds", [-1500], pa.timestamp("ns"))
for name, values in (("whole", [-2000, None]), ("nanoseconds", [NEW_YEAR + 1, None])):
    write(f"zoned-{name}", values, pa.timestamp("ns", "UTC"))
    write(f"int96-{name}", values, pa.timestamp("ns"), use_deprecated_int96_timestamps=True, store_schema=False)
write("decimal76", [decimal.Decimal("1.5")], pa.decimal256(76, 2))
write("nulls", [None, None], pa.null())
write("durations", [90061500, -1], pa.duration("ms"))
fields = pa.struct([("at", pa.timestamp("us")), ("a b", pa.float32())])
write("struct", [{"at": datetime.datetime(2026, 1, 1, 10, 0, 0, 500000), "a b": 0.1}], fields)
geo = {"version": "1.0.0", "primary_column": "v", "columns": {"v": {"encoding": "WKB", "geometry_types": []}}}
write("shape", [bytes.fromhex("0101000000000000000000f03f0000000000000040")], metadata={"geo": json.dumps(geo)})
pandas.DataFrame({"id": [1, 2, 3], "v": list("abc")}).iloc[[0, 2, 1]].to_parquet(HERE / "indexed.parquet")

# Nothing here writes LZO, so the footer of a Snappy file is made to say so.
write("lzo", [1], compression="snappy")
lzo = HERE / "lzo.parquet"
lzo.write_bytes(lzo.read_bytes().replace(b"\x01v\x15\x02", b"\x01v\x15\x06"))
