"""DuckDB, Spark, pyarrow, polars and Hugging Face datasets read typed values."""

import decimal
import json
import operator
import os
import subprocess
import sys
import tempfile

import numpy as np
import polars as pl
import pyarrow as pa
import pyarrow.dataset as ds
import pyarrow.parquet as pq
from support import ROOT, Case, duck, run, spark
from test_readers import READERS, spark_rows

import tfarrow_spark
from wire import example, framed, strings

CASES = ROOT / "testdata/conformance/cases"
DTYPES = ["bool", "int8", "int16", "int32", "uint8", "uint16", "uint32", "uint64", "float16", "float64"]
ROWS = 600


def rising(dtype):
    """Values over a dtype's whole range, so that row groups lie on both sides of the sign bit."""
    if dtype == "bool":
        return np.arange(ROWS) >= ROWS // 2
    if dtype.startswith("float"):
        return (np.arange(ROWS) / 10 - 30).astype(dtype)
    low, high = int(np.iinfo(dtype).min), int(np.iinfo(dtype).max)
    return np.array([low + (high - low) * i // (ROWS - 1) for i in range(ROWS)], dtype)


class EveryType(Case):
    def setUp(self):
        super().setUp()
        self.columns = {f"x_{dtype}": rising(dtype) for dtype in DTYPES} | {"n": np.arange(ROWS)}
        records = (example({name: strings(values[i].tobytes()) for name, values in self.columns.items()}) for i in range(ROWS))
        self.source = self.write("in", framed(records))
        self.decode = [f"{name}={values.dtype}[]" for name, values in self.columns.items()]

    def test_filters_find_every_row(self):
        path = self.dir / "out.parquet"
        run("tf2parquet", self.source, *(f"--decode={entry}" for entry in self.decode), "--row-group-size", "1500", "-o", path)
        self.assertGreater(pq.read_metadata(path).num_row_groups, 10)
        frame = spark().read.parquet(str(path))
        for dtype in DTYPES:
            name = f"x_{dtype}"
            values = self.columns[name].tolist()
            arrow_type = pq.read_schema(path).field(name).type
            fragment = next(ds.dataset(path).get_fragments())
            pruned = fragment.split_by_row_group(ds.field(name) == pa.scalar(values[-1], arrow_type))
            self.assertLess(len(pruned), pq.read_metadata(path).num_row_groups * 0.6, name)
            for value in values[ROWS // 5], values[-2]:
                for op, test in {"=": operator.eq, ">": operator.gt, "<": operator.lt}.items():
                    with self.subTest(name, op=op, value=value):
                        for_spark = decimal.Decimal(value) if dtype == "uint64" else value
                        found = {
                            "pyarrow": pq.read_table(path, filters=test(ds.field(name), pa.scalar(value, arrow_type)))["n"].to_pylist(),
                            "polars": pl.scan_parquet(path).filter(test(pl.col(name), value)).collect()["n"].to_list(),
                            "duckdb": [n for n, in duck().execute(f"SELECT n FROM read_parquet(?) WHERE {name} {op} ?",
                                                                  [str(path), value]).fetchall()],
                            "spark": [row.n for row in frame.filter(test(frame[name], for_spark)).select("n").collect()],
                        }
                        want = [n for n in range(ROWS) if test(values[n], value)]
                        self.assertEqual(found, dict.fromkeys(found, want))

    def test_the_data_source_gives_sparks_own_types(self):
        path = self.dir / "out.parquet"
        decode = [entry.replace("[]", "[1,-1]") for entry in self.decode]
        run("tf2parquet", self.source, *(f"--decode={entry}" for entry in decode), "-o", path)
        tfarrow_spark.register(spark())
        frame = spark().read.format("tfarrow").option("decode", ", ".join(decode)).load(str(self.source))
        self.assertEqual(frame.dtypes, spark().read.parquet(str(path)).dtypes)
        self.assert_rows(frame.collect(), pq.read_table(path).to_pylist())


class Cases(Case):
    def expected(self, folder):
        return pa.ipc.open_file(folder / "expected.arrow").read_all().to_pylist()

    def test_tfds_folders(self):
        for folder in sorted(CASES.glob("tfds-*")):
            info = json.loads((folder / "case.json").read_text())
            if "error" not in info:
                path = self.dir / f"{folder.name}.parquet"
                run("tf2parquet", folder / "dataset", *info["args"], "-o", path)
                for name, read in (READERS | {"spark": spark_rows}).items():
                    with self.subTest(folder.name, reader=name):
                        self.assert_rows(read(path), self.expected(folder))

    def test_the_data_sources_options(self):
        tfarrow_spark.register(spark())
        for name, options in {
            "typed-auto": {"decode": "auto"},
            "typed-image": {"spec": str(CASES / "typed-image/spec.json")},
            "typed-mixed-kinds": {"decode": "fee=float64"},
            "explode-items-inferred": {"explode": "example_features"},
        }.items():
            with self.subTest(name):
                frame = spark().read.format("tfarrow").options(**options).load(str(CASES / name / "input.tfrecord"))
                self.assert_rows(frame.collect(), self.expected(CASES / name))


class HuggingFace(Case):
    def features(self, case, *flags):
        run("tf2parquet", "--tfds", CASES / case / "dataset", *flags, "-o", f"{self.dir}/out/", "--overwrite")
        return self.printed("d = datasets.load_dataset('out')['train']; d[:]; print(d.features)")

    def printed(self, code):
        script = f"import datasets; {code}"
        env = os.environ | {"HF_HOME": tempfile.mkdtemp(dir=self.dir)}
        return subprocess.run([sys.executable, "-c", script], cwd=self.dir, env=env, check=True, capture_output=True, text=True).stdout

    def test_every_row_loads_once(self):
        folders = {
            "twice": (["train/train", "test/my_test_0", "extra/[a] é"], {"train": 1, "test": 2, "extra": 3}),
            "plain": (["a", "b"], {"train": 3}),
            "keywords": (["x-train", "dev_1", "evaluation"], {"train": 1, "validation": 2, "test": 3}),
        }
        for folder, (names, _) in folders.items():
            for count, name in enumerate(names, start=1):
                self.write(f"in/{folder}/{name}", framed([example({"text": strings("a")})] * count))
            run("tf2parquet", self.dir / "in" / folder, "-o", f"{self.dir}/{folder}/")
        loaded = self.printed(f"import json; print(json.dumps([datasets.load_dataset(f).num_rows for f in {list(folders)}]))")
        self.assertEqual(json.loads(loaded), [rows for _, rows in folders.values()])
        self.assertEqual([path.parent.name for path in self.dir.glob("*/.huggingface.yaml")], ["twice"])

    def test_pictures_and_labels_in_lists_and_exploded(self):
        self.assertIn("'objects/label': List(ClassLabel(names=['a', 'b']))", self.features("tfds-detection"))
        self.assertIn("'objects/label': ClassLabel(names=['a', 'b'])", self.features("tfds-detection", "--explode", "objects"))
        self.assertIn("'steps/observation/camera': List(Image(", self.features("tfds-episodes"))
        self.assertIn("'steps/observation/camera': Image(", self.features("tfds-episodes", "--explode", "steps"))
