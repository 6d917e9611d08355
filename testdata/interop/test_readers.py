"""DuckDB, Spark, pyarrow and polars read what the commands write."""

import gzip
import json
import math
import random

import polars as pl
import pyarrow as pa
import pyarrow.dataset as ds
import pyarrow.parquet as pq
from support import ROOT, Case, duck, run, spark

from wire import example, floats, framed, ints, strings

CODECS = ["snappy", "zstd", "gzip", "none"]
READERS = {
    "pyarrow": lambda path: pq.read_table(path, page_checksum_verification=True).to_pylist(),
    "duckdb": lambda path: duck().read_parquet(str(path)).fetchall(),
    "polars": lambda path: pl.read_parquet(path).rows(),
}


def spark_rows(*paths):
    return spark().read.parquet(*map(str, paths)).collect()


def tensorflow_cases():
    """Each good conformance case of plain records: its folder, flags, and the rows that TensorFlow gives."""
    for folder in sorted((ROOT / "testdata/conformance/cases").iterdir()):
        info = json.loads((folder / "case.json").read_text())
        if "error" not in info and not folder.name.startswith(("wire", "file-looks", "infer-last", "spec", "tfds", "message")):
            flags = info["args"] + (["--spec", folder / info["spec"]] if info["spec"] else [])
            yield folder, flags, pa.ipc.open_file(folder / "expected.arrow").read_all().to_pylist()


class EveryColumnKind(Case):
    def test_parquet(self):
        for folder, flags, want in tensorflow_cases():
            source = self.write("in", (folder / "input.tfrecord").read_bytes() * 12)
            paths = [self.dir / f"{folder.name}-{codec}.parquet" for codec in CODECS]
            for codec, path in zip(CODECS, paths, strict=True):
                run("tf2parquet", source, *flags, "--compression", codec, "--row-group-size", "900", "-o", path)
                for name, read in READERS.items():
                    with self.subTest(folder.name, codec=codec, reader=name):
                        self.assert_rows(read(path), want * 12)
            with self.subTest(folder.name, reader="spark"):
                self.assert_rows(spark_rows(*paths), want * 12 * len(CODECS))

    def test_ipc(self):
        for folder, flags, want in tensorflow_cases():
            for codec in "none", "zstd", "lz4":
                run("tf2arrow", folder / "input.tfrecord", *flags, "--compression", codec, "-o", f"{self.dir}/out/", "--overwrite")
                path = self.dir / "out/input.tfrecord.arrow"
                with self.subTest(folder.name, codec=codec):
                    self.assert_rows(pa.ipc.open_file(path.read_bytes()).read_all().to_pylist(), want)
                    self.assert_rows(pl.read_ipc(path.read_bytes()).rows(), want)


class Statistics(Case):
    def test_filters_find_every_row(self):
        r, rows = random.Random(0), []
        for n in range(3000):
            x = [n / 8 - 100, -0.0, 0.0, math.nan if r.random() < .01 else 1.0, None][n // 100 % 5]
            text = ["a", "é", "z" * 70, "z" * 63 + "語", "\U0010ffff" * 20][n // 600] + f"{n:04}"
            rows.append((n - 1500, x, text, bytes([n // 12]) * (1 + n // 1500 * 80)))
        source = self.write("in", framed(example({"n": ints(n), "text": strings(text), "raw": strings(raw)}
                                                 | ({} if x is None else {"x": floats(x)})) for n, x, text, raw in rows))
        path = self.dir / "out.parquet"
        run("tf2parquet", source, "-o", path, "--row-group-size", "2KiB", "--columns", "n,x,text,raw", "--utf8", "text")
        footer = pq.read_metadata(path)
        self.assertGreater(footer.num_row_groups, 100)
        self.assertTrue(all(footer.row_group(0).column(c).statistics.has_min_max for c in range(4)))
        pruned = next(ds.dataset(path).get_fragments()).split_by_row_group(ds.field("n") == 7)
        self.assertEqual(len(pruned), 1)

        tests = {"=": lambda a, b: a == b, ">": lambda a, b: a > b, "<": lambda a, b: a < b}
        frame = spark().read.parquet(str(path))
        for at, column, values in [(0, "n", [-1500, 7]), (1, "x", [0.0, 5.0]), (2, "text", [rows[n][2] for n in (700, 1300, 1900, 2999)]),
                                   (3, "raw", [rows[n][3] for n in (1499, 1600)])]:
            for value, (op, test) in ((v, t) for v in values for t in tests.items()):
                want = [row[0] for row in rows if row[at] is not None and test(row[at], value)]
                # All but pyarrow order NaN above every number.
                above = sorted(want + [row[0] for row in rows if op == ">" and row[at] != row[at]])
                with self.subTest(column=column, op=op, value=value):
                    self.assertEqual(pq.read_table(path, filters=test(ds.field(column), value))["n"].to_pylist(), want)
                    self.assertEqual(pl.scan_parquet(path).filter(test(pl.col(column), pl.lit(value))).collect()["n"].to_list(), above)
                    found = duck().execute(f"SELECT n FROM read_parquet(?) WHERE {column} {op} ?", [str(path), value]).fetchall()
                    self.assertEqual([n for n, in found], above)
                    self.assertEqual([row.n for row in frame.filter(test(frame[column], value)).collect()], above)
        self.assertEqual(duck().execute("SELECT min(text), max(text), max(raw) FROM read_parquet(?)", [str(path)]).fetchone(),
                         (rows[0][2], rows[-1][2], rows[-1][3]))


class Directories(Case):
    def test_nested_inputs_make_one_dataset(self):
        layouts = {"plain": ["a", "train/a", "train/deep/b.gz", "eval/a"], "hive": ["x/day=1/a", "x/day=2/y/a", "day=2/b.gz", "day=3/a"]}
        for layout, names in layouts.items():
            for i, name in enumerate(names):
                data = framed(example({"n": ints(n)} | ({"rare": floats(1)} if i == 2 else {})) for n in range(i * 5, i * 5 + 5))
                self.write(f"{layout}/{name}", gzip.compress(data) if name.endswith(".gz") else data)
            self.write(f"{layout}/{names[0]}-empty", b"")
            out, ipc = self.dir / f"{layout}-parquet", self.dir / f"{layout}-ipc"
            run("tf2parquet", self.dir / layout, "-o", f"{out}/")
            run("tf2arrow", self.dir / layout, "-o", f"{ipc}/")
            # polars needs a glob beside the list of splits, which these folders' names call for.
            parquet_files, ipc_files = (out / "*.parquet", ipc / "*.arrow") if layout == "plain" else (out, ipc)
            for reader, found in {
                "pyarrow": pq.read_table(out)["n"].to_pylist(), "polars": pl.read_parquet(parquet_files)["n"].to_list(),
                "duckdb": [n for n, in duck().read_parquet(f"{out}/**/*.parquet").select("n").fetchall()],
                "spark": [row.n for row in spark_rows(out)],
                "pyarrow ipc": ds.dataset(ipc, format="ipc").to_table()["n"].to_pylist(),
                "polars ipc": pl.scan_ipc(ipc_files).collect()["n"].to_list(),
            }.items():
                self.assertEqual(sorted(found), list(range(20)), f"{layout}, {reader}")
