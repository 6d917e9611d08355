"""parquet2tf reads what DuckDB, Spark, pyarrow and polars write."""

import json
import math
import struct
import subprocess

import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
from pyspark.ml.linalg import Vectors
from support import BIN, ROOT, Case, duck, run, spark

from wire import example, floats, framed, ints, sequence_example, strings

# Each writes the rows of one Parquet file again.
WRITERS = {
    "duckdb": lambda old, new: duck().read_parquet(str(old)).write_parquet(str(new)),
    "duckdb v2": lambda old, new: duck().execute(f"COPY (FROM '{old}') TO '{new}' (FORMAT parquet, PARQUET_VERSION v2, COMPRESSION zstd)"),
    "polars": lambda old, new: pl.read_parquet(old).write_parquet(new),
    "polars ipc": lambda old, new: pl.read_parquet(old).write_ipc(new, compression="lz4"),
    "pyarrow": lambda old, new: pq.write_table(pq.read_table(old), new, row_group_size=2, write_page_checksum=True),
    "pyarrow v2": lambda old, new: pq.write_table(pq.read_table(old), new, data_page_version="2.0", use_dictionary=False),
    "spark": lambda old, new: spark().read.parquet(str(old)).coalesce(1).write.parquet(str(new)),
}
VECTOR = pa.struct({"type": pa.int8(), "size": pa.int32(), "indices": pa.list_(pa.int32()), "values": pa.list_(pa.float64())})
CASES = ("dense", "varlen", "ragged", "sparse", "sequence", "ranking", "typed", "utf8")


def back(*args):
    return subprocess.run([BIN / "parquet2tf", "--quiet", *args], capture_output=True)


class Back(Case):
    def records(self, *args):
        done = back(*args, "-o", "-")
        self.assertEqual(done.returncode, 0, done.stderr)
        return done.stdout

    def test_every_column_kind_from_every_writer(self):
        for folder in sorted((ROOT / "testdata/conformance/cases").iterdir()):
            info = json.loads((folder / "case.json").read_text())
            if "error" in info or info["spec"] != "spec.json" or not folder.name.startswith(CASES):
                continue
            if json.loads((folder / "spec.json").read_text()).get("format") in ("ranking_example", "ranking_eie", "ranking_sequence"):
                continue
            first = self.dir / f"{folder.name}.parquet"
            run("tf2parquet", folder / "input.tfrecord", "--spec", folder / "spec.json", *info["args"], "-o", first)
            want = self.records(first)
            for name, write in WRITERS.items():
                with self.subTest(folder.name, writer=name):
                    again = self.dir / f"{folder.name} {name}"
                    write(first, again)
                    self.assertEqual(self.records(again, "--spec", first), want)

    def test_the_spec_follows_from_the_types(self):
        table = pa.table({
            "dense": pa.array([[[1, 2]], [[3, 4]]], pa.list_(pa.list_(pa.int8(), 2), 1)),
            "empty": pa.array([[], []], pa.list_(pa.int64(), 0)),
            "enum": pa.array(["é", None]).dictionary_encode(),
            "half": pa.array([struct.unpack("<e", b"\x01\x00")[0], -0.0], pa.float32()).cast(pa.float16()),
            "nested": [[[0.5], []], None],
            "nothing": [None, None],
            "tags": pa.array([["a", ""], []], pa.large_list(pa.large_string())),
            "vector": pa.array([{"type": 0, "size": 3, "indices": [2], "values": [0.5]}, {"type": 1, "values": [1]}], VECTOR),
        })
        nested = {"nested/row_lengths_0": ints(1, 0), "nested/values": floats(0.5)}
        empty = bytes([0x1A, 0])
        want = framed([
            example({"dense": ints(1, 2), "empty": empty, "enum": strings("é"), "half": floats(2**-24), **nested,
                     "tags": strings("a", ""), "vector": floats(0, 0, 0.5)}),
            example({"dense": ints(3, 4), "empty": empty, "half": floats(-0.0), "tags": strings(), "vector": floats(1)}),
        ])
        with pa.ipc.new_stream(self.dir / "stream", table.schema) as stream:
            stream.write_table(table)
        self.assertEqual(self.records(self.dir / "stream"), want)
        # pyarrow cannot write an empty fixed-size list to Parquet.
        pq.write_table(table.set_column(1, "empty", table["empty"].cast(pa.list_(pa.int64()))), self.dir / "t.parquet")
        self.assertEqual(self.records(self.dir / "t.parquet"), want)
        dense, _, _, _, ragged, *_ = json.loads(back(self.dir / "t.parquet", "--print-spec").stdout)["features"]
        self.assertEqual((dense["kind"], dense["shape"]), ("fixed_len", [1, 2]))
        self.assertEqual((ragged["value_key"], ragged["partitions"]), ("nested/values", [{"row_lengths": "nested/row_lengths_0"}]))

    def test_what_is_rounded_or_refused(self):
        path = self.dir / "t.parquet"
        duck().sql("SELECT 0.1::DOUBLE * i AS x, DATE '2020-01-01' AS day FROM range(3) t(i)").write_parquet(str(path))
        refused = back(path, "-o", "-")
        self.assertEqual((refused.returncode, refused.stdout), (1, b""))
        self.assertRegex(refused.stderr.decode(), 'column "day".*date32.*x - DATE.*--exclude')
        done = back(path, "--columns", "x", "-o", "-")
        self.assertEqual(done.stdout, framed([example({"x": floats(0.1 * i)}) for i in range(3)]))
        self.assertIn(b'column "x": 2 float64 values rounded', done.stderr)

    def test_what_spark_writes(self):
        frame = spark().createDataFrame([(Vectors.sparse(3, [1], [2.0]), [[1], [2, 3]], {"k": 7})], ["v", "lists", "map"])
        for legacy in "true", "false":
            spark().conf.set("spark.sql.parquet.writeLegacyFormat", legacy)
            frame.coalesce(1).write.parquet(str(self.dir / legacy), compression="lz4")
            self.assertEqual(self.records(self.dir / legacy, "--format", "sequence_example"), framed([sequence_example(
                {"map/key": strings("k"), "map/value": ints(7), "v": floats(0, 2, 0)}, {"lists": [ints(1), ints(2, 3)]})]))

    def test_pictures_and_their_paths(self):
        one, other = {"bytes": b"GIF", "path": "a.gif"}, {"bytes": b"PNG", "path": None}
        pq.write_table(pa.table({"image": [one, other, None], "frames": [[one], [other, other], []]}), self.dir / "t")
        want = framed([
            example({"frames": strings("GIF"), "frames/path": strings("a.gif"), "image": strings("GIF"), "image/path": strings("a.gif")}),
            example({"frames": strings("PNG", "PNG"), "image": strings("PNG")}),
            example({"frames": strings()}),
        ])
        self.assertEqual(self.records(self.dir / "t"), want)
        self.assertEqual(self.records(self.dir / "t", "--spec", self.write("spec.json", back(self.dir / "t", "--print-spec").stdout)), want)

    def test_columns_are_picked_by_their_real_names(self):
        path = self.dir / "t.parquet"
        duck().sql("SELECT {'a': 1, 'when': now()} AS s, INTERVAL 1 DAY AS wait, 'mine' AS _file, [[1]] AS m").write_parquet(str(path))
        self.assertEqual(self.records(path, "--exclude", "s/when,wait,m"), framed([example({"_file": strings("mine"), "s/a": ints(1)})]))
        self.assertEqual(self.records(path, "--columns", "s", "--exclude", "*/w*"), framed([example({"s/a": ints(1)})]))
        self.assertIn(b'the columns are "s/a", "s/when", "wait"', back(path, "--columns", "nothing", "-o", "-").stderr)
        with_hints = subprocess.run([BIN / "parquet2tf", path, "--columns", "m", "-o", "-"], capture_output=True)
        self.assertIn(b"--format sequence_example", with_hints.stderr)

    def test_a_struct_is_picked_by_its_name_under_a_spec_too(self):
        path = self.dir / "in.parquet"
        row = {"s": {"a": 1, "b": 2}, "image": {"bytes": b"x", "path": "p"}, "size": {"path": "q", "bytes": 3}}
        pq.write_table(pa.Table.from_pylist([row]), path)
        spec = self.write("spec.json", back(path, "--print-spec").stdout)
        for flags, want in {
            ("--columns", "s"): {"s/a": ints(1), "s/b": ints(2)},
            ("--columns", "image"): {"image": strings("x"), "image/path": strings("p")},
            ("--exclude", "s,image"): {"size/bytes": ints(3), "size/path": strings("q")},
            ("--exclude", "s,size,image/path"): {"image": strings("x")},
        }.items():
            with self.subTest(flags):
                self.assertEqual(self.records(path, "--spec", spec, "--strict", *flags), framed([example(want)]))

    def test_a_picture_beside_a_feature_that_is_named_like_its_path(self):
        records = framed([example({"image": strings("x"), "image/path": strings("p")})])
        run("tf2parquet", self.write("in", records), "--decode", "image=image", "-o", self.dir / "in.parquet")
        self.assertEqual(self.records(self.dir / "in.parquet"), records)

    def test_only_tfarrows_own_source_columns_are_left_out(self):
        records = framed([example({"n": ints(1), "x": ints(2)})])
        run("tf2parquet", self.write("in", records), "--source-columns", "-o", self.dir / "all.parquet")
        WRITERS["duckdb"](self.dir / "all.parquet", self.dir / "copy")
        self.assertEqual(self.records(self.dir / "all.parquet"), records)
        self.assertEqual(self.records(self.dir / "copy", "--spec", self.dir / "all.parquet"), records)
        run("tf2parquet", self.dir / "in", "--spec", self.dir / "all.parquet", "--columns", "n", "-o", self.dir / "n.parquet")
        for name in "x", "_file":
            pq.write_table(pq.read_table(self.dir / "n.parquet").append_column(name, [[7]]), self.dir / "more")
            self.assertIn(f'"{name}" is not in the spec', back(self.dir / "more", "-o", "-").stderr.decode())
            self.assertEqual(self.records(self.dir / "more", "--exclude", name), framed([example({"n": ints(1)})]))

    def test_types_that_only_look_like_bytes_are_refused(self):
        duck().sql("SELECT INTERVAL 1 DAY AS x").write_parquet(str(self.dir / "interval"))
        pl.DataFrame({"x": pl.Series([1], dtype=pl.Int128)}).write_parquet(self.dir / "int128")
        for name in "interval", "int128":
            done = back(self.dir / name, "-o", "-")
            self.assertEqual(done.returncode, 1)
            self.assertIn(b'column "x"', done.stderr)

    def test_inputs_must_agree_on_a_column_unless_it_has_only_nulls(self):
        for name, column in {"none": [None], "ints": [1], "lists": [[[1]]], "texts": ["a"]}.items():
            pq.write_table(pa.table({"x": column}), self.dir / name)
        self.assertEqual(self.records(self.dir / "none", self.dir / "ints"), framed([example({}), example({"x": ints(1)})]))
        for last in "lists", "texts":
            self.assertIn(b"another type than in", back(self.dir / "none", self.dir / "ints", self.dir / last, "-o", "-").stderr)

    def test_floats_keep_their_bits(self):
        bits = [0x7FC00001, 0xFFC00002, 0x80000000, 0, 1, 0x7F800000] * 50
        records = framed([example({"x": floats(math.nan).replace(struct.pack("<f", math.nan), struct.pack("<I", b))}) for b in bits])
        run("tf2parquet", self.write("in", records), "-o", self.dir / "t.parquet")
        self.assertEqual(self.records(self.dir / "t.parquet"), records)
