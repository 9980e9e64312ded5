"""Writes small tables with the columns a, b, c and v, each with one unusual type, or one quirk of another writer."""

import datetime
import struct
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
from pyarrow import feather


def table(a: Any, v: Any, **more: Any) -> pa.Table:
    return pa.table({"a": a, "b": ["p"] * len(a), "c": [True] * len(a), "v": v, **more})


def both(name: str, columns: pa.Table) -> None:
    pq.write_table(columns, name + ".parquet")
    feather.write_feather(columns, name + ".arrow")


def parquet(columns: pa.Table, **options: Any) -> bytes:
    out = pa.BufferOutputStream()
    pq.write_table(columns, out, store_schema=False, use_dictionary=False, write_statistics=False, **options)
    return bytes(out.getvalue())


def patched(name: str, contents: bytes, *changes: tuple[bytes, bytes]) -> None:
    for old, new in changes:
        assert old in contents and len(old) == len(new), name
        contents = contents.replace(old, new)
    Path(name + ".parquet").write_bytes(contents)


both("null", table(["x", "y"], pa.nulls(2)))
both("subnormal", table(np.array([0.1, 2], "f4"), np.array([2**-24, -(2**-15)], "f2")))
both("large", table([datetime.date(1969, 12, 31), datetime.date(2024, 2, 29)], np.array([2**63, 2**64 - 2048], "u8")))
both("zoned", table(pd.to_datetime(["2024-03-01 00:30", "2024-07-01 00:30"]).tz_localize("Europe/Paris"), [1, 2]))
frame = pd.DataFrame({"b": "p", "c": "q", "v": [1, 2]})
for unit in "DWMQh":
    both(f"period_{unit}", pa.Table.from_pandas(frame.assign(a=pd.period_range("2024-02-28", periods=2, freq=unit))))
weekdays = pa.field(
    "a", pa.int64(), metadata={"ARROW:extension:name": "pandas.period", "ARROW:extension:metadata": '{"freq": "B"}'}
)
both(
    "period_B",
    pa.Table.from_arrays(table([1, 2], [1, 2]).columns, schema=table([1, 2], [1, 2]).schema.set(0, weekdays)),
)
both("range_index", pa.Table.from_pandas(frame.set_axis(pd.RangeIndex(10, 20, 5, name="a"))))
pd.DataFrame({"a": ["x", "y"], "batch": [7, 7], "v": [1, 2]}).set_index(["a", "batch"]).to_parquet("indexed.parquet")
pq.write_table(
    table(pa.array([1500, 60_000], pa.duration("ms")), pa.array([1000, 2000], pa.duration("us"))), "durations_1.parquet"
)
feather.write_feather(
    table(pa.array([60, 120], pa.duration("s")), pa.array([2e6, 3e6], pa.int64()).cast(pa.duration("ns"))),
    "durations_2.arrow",
)
for kind in ["parquet", "arrow"]:
    Path("cut." + kind).write_bytes(Path("large." + kind).read_bytes()[:-9])

# The rest are bytes of Thrift's compact encoding: a field's header, and then its value.
plain = table(["x", "y"], [1.0, 2.0])
codec = {
    name: b"\x18\x01v\x15" + bytes([2 * number])
    for name, number in {"none": 0, "snappy": 1, "lzo": 3, "lz4": 5, "lz4_raw": 7}.items()
}
patched("lzo", parquet(plain, compression="none"), (codec["none"], codec["lzo"]))
patched("bare_lz4", parquet(plain, compression="lz4"), (codec["lz4_raw"], codec["lz4"]))
patched("no_rows", parquet(plain), (b"\x00\x16\x04\x19\x1c", b"\x00\x16\x00\x19\x1c"))
noted = parquet(table(["x", "y"], [1.0, 2.0], note=["u", "w"]))
patched(
    "unknown_type", noted, (b"note\x25\x00\x4c\x1c\x00\x00", b"note\x25\x00\x4c\x9c\x00\x00")
)  # member 9 was never assigned
checked = parquet(table(["x", "y"], [1.0, 2.5]), compression="none", write_page_checksum=True)
patched("checked", checked)
patched("flipped", checked, (struct.pack("<d", 2.5), struct.pack("<d", 163840)))

# The last column's page is put in Hadoop's frame, and its sizes in the page header and the footer are raised to match.
required = pa.schema([plain.schema.field(i) for i in range(3)] + [pa.field("v", pa.float64(), nullable=False)])
page = struct.pack("<2d", 1, 2)
stored = parquet(plain.cast(required), compression="none")
block = bytes(pa.compress(page, "lz4_raw"))
framed = struct.pack(">2I", len(page), len(block)) + block
start = stored.index(page)
header = stored[:start].rindex(b"\x15\x00\x15\x20\x15\x20")
grown = (
    stored[:header]
    + b"\x15\x00\x15\x20\x15"
    + bytes([2 * len(framed)])
    + stored[header + 6 : start]
    + framed
    + stored[start + len(page) :]
)
size = start - header + len(page)
sizes = b"\x16" + bytes([2 * size])
larger = b"\x16" + bytes([2 * (size + len(framed) - len(page))])
patched("hadoop_lz4", grown, (codec["none"] + b"\x16\x04" + sizes + sizes, codec["lz4"] + b"\x16\x04" + sizes + larger))

# Some writers mark a page of nulls as compressed, and give it no compressed stream.
nulls = parquet(table(["x", "y"], [1.0, None]), data_page_version="2.0", compression={"v": "snappy"}, row_group_size=1)
patched(
    "null_page",
    nulls,
    (b"\x15\x02\x15\x02\x15\x02\x15\x00\x15\x04\x15\x00\x12", b"\x15\x02\x15\x02\x15\x02\x15\x00\x15\x04\x15\x00\x11"),
)

x = np.full((2, 2, 2), np.nan)
x[0], x[1, 0, 0] = 1, 1
days = np.array(["2024-02-29", "2024-03-01"], "M8[D]")
np.savez("labels.npz", v=x, labels_0=np.array([2**53 + 1, 2**53]), labels_1=np.array([0.1, 0.2], "f4"), labels_2=days)
