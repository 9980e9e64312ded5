"""Writes one small table in every way that pyarrow, pandas, polars, DuckDB and NumPy can.

Each file in the current folder then holds the tensor of expected.npy, with the axes a, b and c and the value v.
"""

import datetime
import decimal

import duckdb
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
from pyarrow import feather

SHAPE = (50, 20, 20)
a, b, c = (index.ravel() for index in np.indices(SHAPE))
v = np.random.default_rng(0).integers(0, 120, a.size)
gap = np.random.default_rng(1).random(a.size) < 0.1
x = np.where(gap, np.nan, v).reshape(SHAPE)
np.save("expected.npy", x)
table = pa.table({"a": [f"s{i}" for i in a], "b": b, "c": c, "v": pa.array(v.astype(float), mask=gap)})


def with_column(name: str, column: pa.Array) -> pa.Table:
    return table.set_column(table.schema.get_field_index(name), name, column)


def both(columns: pa.Table, name: str) -> None:
    pq.write_table(columns, name + ".parquet")
    feather.write_feather(columns, name + ".arrow", chunksize=7000)


for codec in ["none", "snappy", "gzip", "brotli", "zstd", "lz4"]:
    for version in ["1.0", "2.0"]:
        pq.write_table(
            table, f"arrow_{codec}_{version}.parquet", compression=codec, data_page_version=version, row_group_size=7000
        )
for text in ["PLAIN", "DELTA_BYTE_ARRAY", "DELTA_LENGTH_BYTE_ARRAY"]:
    encodings = {"a": text, "b": "DELTA_BINARY_PACKED", "c": "BYTE_STREAM_SPLIT", "v": "BYTE_STREAM_SPLIT"}
    pq.write_table(table, f"arrow_{text}.parquet", use_dictionary=False, column_encoding=encodings, data_page_size=4096)

numbers = ["i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8", "f2", "f4", "f8"]
for kind in numbers:
    both(with_column("v", pa.array(v.astype(kind), mask=gap)), f"value_{kind}")
    both(with_column("b", pa.array(b.astype(kind))), f"label_{kind}")
decimals = [None if g else decimal.Decimal(int(n)) for n, g in zip(v, gap)]
for digits in [9, 18, 38]:
    for packed in [False, True]:
        column = pa.array(decimals, pa.decimal128(digits, 3))
        pq.write_table(with_column("v", column), f"decimal_{digits}_{packed}.parquet", store_decimal_as_integer=packed)
    feather.write_feather(with_column("v", column), f"decimal_{digits}.feather", compression="zstd")
both(with_column("v", table["v"].cast(pa.string())), "value_text")

days = list(pd.date_range("1969-12-25", periods=SHAPE[2]).to_pydatetime()[c])
for unit in ["s", "ms", "us", "ns"]:
    both(with_column("c", pa.array(days, pa.timestamp(unit))), f"timestamp_{unit}")
    both(with_column("c", pa.array(c, pa.duration(unit))), f"duration_{unit}")
both(with_column("c", pa.array(days, pa.timestamp("us", "UTC"))), "timestamp_utc")
pq.write_table(with_column("c", pa.array(days)), "timestamp_int96.parquet", use_deprecated_int96_timestamps=True)
both(with_column("c", pa.array([d.date() for d in days])), "date")
both(with_column("c", pa.array([datetime.time(int(n)) for n in c])), "time")
for index in [pa.int8(), pa.uint16(), pa.int64()]:
    both(with_column("a", table["a"].cast(pa.dictionary(index, pa.string()))), f"dictionary_{index}")
nested = table.add_column(0, "list", pa.array([[1, 2]] * a.size)).add_column(0, "nothing", pa.nulls(a.size))
both(nested.add_column(0, "struct", pa.array([{"a": 1, "v": 2}] * a.size)), "unread_columns")
pq.write_to_dataset(table, "arrow_partitions", partition_cols=["b"])

frame = table.to_pandas()
frame.astype({"a": "category"}).to_parquet("pandas.parquet")
frame.set_index(["a", "b"]).to_parquet("pandas_index.parquet")
frame.to_csv("pandas.csv")
frame.to_csv("pandas_german.csv.gz", sep=";", decimal=",", index=False, encoding="utf-8-sig")
frame.assign(c=pd.to_datetime(days)).to_csv("pandas_dates.tsv", sep="\t", encoding="utf-16", na_rep="NA")
frame.to_csv("pandas_spaces.txt", sep=" ", na_rep="NA", index=False)
frame.to_json("pandas.jsonl", orient="records", lines=True)
frame.assign(c=pd.to_datetime(days)).to_excel("pandas.xlsx", startrow=2)
with pa.ipc.new_stream("stream.arrows", table.schema) as stream:
    stream.write_table(table)
polar = pl.DataFrame(table)
polar.write_ipc("polars.arrow", compression="lz4")
polar.write_ndjson("polars.ndjson")
polar.write_csv("polars.csv", quote_style="always")
polar.with_columns(pl.col("a").cast(pl.Categorical)).write_parquet("polars.parquet")
polar.write_parquet("polars_lz4.parquet", compression="lz4")
for codec in ["snappy", "zstd", "lz4", "brotli"]:
    for version in ["v1", "v2"]:
        options = f"compression {codec}, parquet_version {version}, dictionary_size_limit 1"
        duckdb.sql(f"copy (from polar) to 'duckdb_{codec}_{version}.parquet' ({options})")
duckdb.sql("copy (from polar) to 'duckdb.csv.zst'")
duckdb.sql("copy (from polar) to 'duckdb_partitions' (format parquet, partition_by (a))")

for kind in ["<f2", ">f4", ">f8", "longdouble"]:
    np.save(f"numpy_{kind.strip('<>')}.npy", np.asfortranarray(x.astype(kind)))
np.savez("numpy.npz", x)
np.savez_compressed("numpy_labelled.npz", v=x, axes=["a", "b", "c"], labels_0=[f"é{i}" for i in range(SHAPE[0])])
