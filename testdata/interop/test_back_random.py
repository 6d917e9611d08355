"""parquet2tf gives the values of random nested tables, however pyarrow, DuckDB and polars store them."""

import decimal
import os
import random
import subprocess

import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
from support import BIN, Case, duck

from wire import example, floats, framed, ints, strings

SEEDS = int(os.environ.get("TFARROW_SEEDS", "24"))


def integers(dtype, least, most):
    return dtype, ints, lambda rng: rng.choice([least, most, rng.randint(least, most), rng.randint(0, 3)])


# Each has its Arrow type, its kind of feature, and a way to draw a value.
LEAVES = [
    (pa.bool_(), ints, lambda rng: rng.random() < 0.5),
    integers(pa.int8(), -128, 127), integers(pa.uint16(), 0, 2**16 - 1), integers(pa.int32(), -2**31, 2**31 - 1),
    integers(pa.uint32(), 0, 2**32 - 1), integers(pa.int64(), -2**63, 2**63 - 1),
    *[(pa.decimal128(digits, 0), ints, lambda rng: decimal.Decimal(rng.randint(-9999, 9999))) for digits in (4, 12, 25)],
    *[(dtype, floats, lambda rng: rng.randint(-4000, 4000) / 8) for dtype in (pa.float32(), pa.float64())],
    (pa.string(), strings, lambda rng: rng.choice(["", "é", "prefix" * rng.randint(1, 9), str(rng.random())])),
    (pa.binary(), strings, lambda rng: rng.randbytes(rng.choice([0, 3, 200]))),
    (pa.binary(3), strings, lambda rng: rng.randbytes(3)),
]
KINDS = {dtype: (feature, draw) for dtype, feature, draw in LEAVES}


def random_type(rng, depth=0):
    match rng.randrange(4) if depth < 3 else 0:
        case 1:
            return pa.list_(random_type(rng, depth + 1))
        case 2:
            return pa.struct({f"f{i}": random_type(rng, depth + 1) for i in range(rng.randint(1, 3))})
    return rng.choice(LEAVES)[0]


def random_value(rng, dtype, nulls):
    """A record can hold a null anywhere but inside a list."""
    if rng.random() < nulls:
        return None
    if pa.types.is_list(dtype):
        return [random_value(rng, dtype.value_type, 0) for _ in range(rng.choice([0, 1, 2, 5]))]
    if pa.types.is_struct(dtype):
        return {field.name: random_value(rng, field.type, nulls) for field in dtype}
    return KINDS[dtype][1](rng)


def features_of(name, dtype, values, lengths=None):
    """Returns the features for some values of a type. lengths has those of the lists within the outermost, and is None outside any."""
    if values == [None]:
        return {}
    if pa.types.is_struct(dtype):
        return {key: feature for field in dtype
                for key, feature in features_of(f"{name}/{field.name}", field.type, [v[field.name] for v in values], lengths).items()}
    if pa.types.is_list(dtype):
        inner = [] if lengths is None else [*lengths, [len(v) for v in values]]
        return features_of(name, dtype.value_type, [item for v in values for item in v], inner)
    kind = KINDS[dtype][0]
    feature = kind(*map(int, values)) if kind is ints else kind(*values)
    if not lengths:
        return {name: feature}
    return {f"{name}/values": feature} | {f"{name}/row_lengths_{level}": ints(*row) for level, row in enumerate(lengths)}


def record_of(schema, row):
    """Returns what protobuf's deterministic serialization gives, which has the keys in order."""
    return example(dict(sorted(pair for field in schema for pair in features_of(field.name, field.type, [row[field.name]]).items())))


def write_with_pyarrow(rng, table, path, codec):
    pq.write_table(table, path)
    encodings = {
        "BOOLEAN": ["PLAIN", "RLE"], "FLOAT": ["PLAIN", "BYTE_STREAM_SPLIT"], "DOUBLE": ["PLAIN", "BYTE_STREAM_SPLIT"],
        "INT32": ["PLAIN", "DELTA_BINARY_PACKED", "BYTE_STREAM_SPLIT"], "INT64": ["PLAIN", "DELTA_BINARY_PACKED", "BYTE_STREAM_SPLIT"],
        "BYTE_ARRAY": ["PLAIN", "DELTA_LENGTH_BYTE_ARRAY", "DELTA_BYTE_ARRAY"],
        "FIXED_LEN_BYTE_ARRAY": ["PLAIN", "DELTA_BYTE_ARRAY", "BYTE_STREAM_SPLIT"],
    }
    chosen = {leaf.path: rng.choice(encodings[leaf.physical_type]) for leaf in pq.ParquetFile(path).schema}
    how = rng.choice([{"use_dictionary": False, "column_encoding": chosen}] * 2 + [{}, {"dictionary_pagesize_limit": 50}])
    pq.write_table(table, path, compression=codec, data_page_version=rng.choice(["1.0", "2.0"]), write_page_checksum=True,
                   row_group_size=rng.choice([7, 10_000]), data_page_size=rng.choice([100, 2**20]), write_batch_size=13, **how)


def write_with_duckdb(rng, table, path, codec):
    codec = {"none": "uncompressed"}.get(codec, codec)
    options = f"FORMAT parquet, COMPRESSION {codec}, PARQUET_VERSION {rng.choice(['v1', 'v2'])}"
    pq.write_table(table, f"{path}.first")  # straight from Arrow, DuckDB shifts the values below a null struct
    duck().execute(f"COPY (FROM read_parquet('{path}.first')) TO '{path}' ({options})")


def write_with_polars(rng, table, path, codec):
    pl.from_arrow(table).write_parquet(path, compression={"none": "uncompressed"}.get(codec, codec), data_page_size=rng.choice([100, None]))


def write_arrow(rng, table, path, codec):
    options = pa.ipc.IpcWriteOptions(compression=codec if codec in ("lz4", "zstd") else None)
    with pa.ipc.new_file(path, table.schema, options=options) as file:
        file.write_table(table, max_chunksize=rng.choice([7, 10_000]))


class RandomTables(Case):
    def test_every_writer_codec_encoding_and_page_version(self):
        codecs = ["none", "snappy", "gzip", "zstd", "brotli", "lz4"]
        for seed in range(SEEDS):
            rng = random.Random(seed)
            schema = pa.schema({f"c{i}": random_type(rng) for i in range(6)})
            nulls = rng.choice([0, 0.2, 0.9])
            rows = [{field.name: random_value(rng, field.type, nulls) for field in schema} for _ in range(rng.choice([1, 40, 300]))]
            want = framed([record_of(schema, row) for row in rows])
            for write in write_with_pyarrow, write_with_duckdb, write_with_polars, write_arrow:
                with self.subTest(seed=seed, writer=write.__name__):
                    path = self.dir / f"{seed} {write.__name__}"
                    write(rng, pa.Table.from_pylist(rows, schema), str(path), codecs[seed % len(codecs)])
                    done = subprocess.run([BIN / "parquet2tf", "--quiet", path, "-o", "-"], capture_output=True)
                    self.assertEqual(done.returncode, 0, done.stderr)
                    self.assertTrue(done.stdout == want, schema)
