"""The data source and the job, on two executor processes."""

import contextlib
import gzip
import io
import json
import os
import runpy
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from unittest import mock

import pyarrow.parquet as pq
from pyarrow import fs
from pyspark.sql import SparkSession
from pyspark.sql.types import StructType
from support import BIN, ROOT, S3_ADDRESS, S3_KEY, S3_REGION, S3_SECRET, Case, minio, run, spark
from test_readers import tensorflow_cases

import tfarrow_spark
from wire import NO_KIND, example, floats, framed, ints

# Stands in for a command. The first conversion of the shard "b" gets part of the way, and then its task dies.
DIES_ONCE = """#!{python}
import os, signal, subprocess, sys
flags = dict(arg.split("=", 1) for arg in sys.argv if arg.startswith("--") and "=" in arg)
if "--output" in flags and '/b"' in flags.get("--task", "") and not os.path.exists({marker!r}):
    open({marker!r}, "w").close()
    if flags["--output"] == "-":
        sys.stdout.buffer.write(subprocess.run([{real!r}, *sys.argv[1:]], stdout=subprocess.PIPE).stdout[:-20])
        sys.stdout.flush()
    else:
        os.makedirs(flags["--output"], exist_ok=True)
        open(flags["--output"] + ".tfarrow-01234567-AAAAAAAAAA.tmp", "w").close()
    os.kill(os.getppid(), signal.SIGKILL)
    sys.exit(1)
os.execv({real!r}, [{real!r}, *sys.argv[1:]])
"""

# With these options it is pyarrow that opens an address.
PYARROW_OPTIONS = f"?endpoint_override={S3_ADDRESS}&scheme=http&region={S3_REGION}"


class WithShards(Case):
    """Three shards that no spec inferred from one of them would fit, under a name that no shell would take."""

    def setUp(self):
        super().setUp()
        self.data = self.dir / "it's $(data); x"
        self.write(self.data / "a.gz", gzip.compress(framed(example({"n": ints(n), "x": NO_KIND}) for n in range(3))))
        self.write(self.data / "more/b", framed(example({"n": ints(n), "x": floats(n, 1)}) for n in range(3, 5000)))
        self.write(self.data / "more/empty", gzip.compress(b""))
        for ignored in "_SUCCESS", ".x.crc", "info.json":
            self.write(self.data / ignored, b"no TFRecord")
        self.want = [[n, None if n < 3 else [float(n), 1.0]] for n in range(5000)]

    def damage(self):
        data = bytearray((self.data / "more/b").read_bytes())
        data[-5] ^= 1
        self.write(self.data / "more/b", data)

    def upload(self):
        """Copies the shards to the folder "d+e f" of a new bucket, and returns the bucket's name."""
        bucket = self.dir.name.replace("_", "") + "0"
        minio().create_dir(f"{bucket}/d+e f/more")
        for path in self.data.rglob("*"):
            if path.is_file():
                with minio().open_output_stream(f"{bucket}/d+e f/{path.relative_to(self.data)}", compression=None) as out:
                    out.write(path.read_bytes())
        return bucket

    @contextlib.contextmanager
    def dying(self, tool):
        """Yields a bin_dir in which the module finds DIES_ONCE for the tool, and wants that to have died."""
        script = DIES_ONCE.format(python=sys.executable, marker=str(self.dir / "died"), real=str(BIN / tool))
        # A session cannot ship two files of one name, and other tests have shipped the real tool.
        path = self.write(f"bin/dying-{tool}", script.encode())
        path.chmod(0o755)
        with mock.patch("shutil.which", return_value=str(path)) as which:
            yield path.parent
        which.assert_any_call(tool, path=str(path.parent))
        self.assertTrue((self.dir / "died").exists())


class DataSource(WithShards):
    @classmethod
    def setUpClass(cls):
        tfarrow_spark.register(spark())

    def load(self, path, **options):
        return spark().read.format("tfarrow").options(**options).load(path if isinstance(path, list) else str(path))

    def test_every_column_kind(self):
        picked = ("dense-matrix", "dense-nullable-vector", "dense-extremes", "sparse", "ragged-three-levels", "ragged-uniform-outside",
                  "names", "utf8", "sequence-varlen-and-ragged", "sequence-dense", "ranking-elwc-list-size", "file-empty")
        for folder, _, want in tensorflow_cases():
            if folder.name in picked:
                with self.subTest(folder.name):
                    self.assert_rows(self.load(folder / "input.tfrecord", spec=str(folder / "spec.json")).collect(), want)

    def test_one_spec_is_inferred_for_all_shards(self):
        frame = self.load(self.data)
        self.assertEqual(frame.rdd.getNumPartitions(), 3)
        self.assert_rows(frame.collect(), self.want)
        self.assert_rows(frame.limit(2).collect(), self.want[:2])

    def test_folders_are_columns(self):
        self.write("lake/the-day=1/hour=3/a", framed([example({"hour": ints(7)})]))
        self.write("lake/the-day=2/a", framed([example({"hour": ints(8)})]))
        rows = self.load(self.dir / "lake", rename="hour=own,auto").collect()
        self.assertEqual([row.asDict() for row in rows], [{"own": 7, "the_day": 1, "hour": 3}, {"own": 8, "the_day": 2, "hour": None}])
        self.assertEqual(self.load(self.dir / "lake", exclude="the-day", rename="hour=own").columns, ["own", "hour"])

    def test_a_filter_takes_no_rows_from_another_scan(self):
        for day in 1, 2, 3:
            self.write(f"lake/day={day}/a", framed([example({"n": ints(day)})]))
        spark().conf.set("spark.sql.python.filterPushdown.enabled", "true")
        self.addCleanup(spark().conf.unset, "spark.sql.python.filterPushdown.enabled")
        frame = self.load(self.dir / "lake")
        self.assert_rows(frame.where("day = 1").union(frame.where("day = 2")).collect(), [[1, 1], [2, 2]])
        self.assertEqual(frame.count(), 3)
        self.write("lake/day=3/a", b"damaged")
        self.assert_rows(self.load(self.dir / "lake/day=[12]").collect(), [[1, 1], [2, 2]])

    def test_options_and_kinds_of_path(self):
        self.write("s-00000-of-00001", framed([example({"n": ints(-1)})]))
        paths = [f"{self.dir}/s@1", f"{self.data}/*.[^x]z", (self.dir / "s-00000-of-00001").as_uri()]
        rows = self.load(paths, columns="n", sourceColumns=True).collect()
        self.assertEqual([(r.n, r._record) for r in rows], [(-1, 0), (0, 0), (1, 1), (2, 2), (-1, 0)])
        self.assertEqual(rows[1]._file, str(self.data / "a.gz"))
        self.assertEqual(self.load(self.data, exclude="x*").columns, ["n"])
        with self.assertRaisesRegex(Exception, "unknown option 'colums'"):
            self.load(self.data, colums="n")
        with self.assertRaisesRegex(Exception, "a shard is missing"):
            self.load(self.dir / "s@2")

    def test_buckets_by_the_commands_and_by_pyarrow(self):
        bucket = self.upload()
        for address in f"s3://{bucket}/d+e%20f", f"s3a://{S3_KEY}:{S3_SECRET}@{bucket}/d+e%20f/{PYARROW_OPTIONS}":
            rows = self.load(address, source_columns=True, requester_pays=True).collect()
            self.assert_rows([row[:2] for row in rows], self.want)
            self.assertEqual(rows[0]._file, f"s3://{bucket}/d+e f/a.gz")

    def test_a_table(self):
        self.addCleanup(spark().sql, "DROP TABLE IF EXISTS shards")
        self.write("plain/a", (self.data / "more/b").read_bytes())
        spark().sql(f"CREATE TABLE shards USING tfarrow OPTIONS (path '{self.dir}/plain', columns 'n') COMMENT 'Shards'")
        self.assertEqual(spark().sql("SELECT sum(n) FROM shards").first()[0], sum(range(3, 5000)))
        spark().sql("DROP TABLE shards")
        spark().sql(f"CREATE TABLE shards USING tfarrow LOCATION '{self.dir}/plain'")
        self.write("plain/later", framed([example({"n": ints(-1), "x": floats(0, 1)})]))
        spark().catalog.refreshTable("shards")
        self.assert_rows(spark().table("shards").collect(), [*self.want[3:], [-1, [0.0, 1.0]]])
        spark().sql("DROP TABLE shards")
        self.assertEqual(sorted(os.listdir(self.dir / "plain")), ["a", "later"])
        folder = f"{self.upload()}/d+e f{PYARROW_OPTIONS}"
        with self.assertRaisesRegex(Exception, "would store the credentials"):
            spark().sql(f"CREATE TABLE shards USING tfarrow OPTIONS (path 's3://{S3_KEY}:{S3_SECRET}@{folder}')")
        self.assertFalse(tfarrow_spark._may_hold_secret(f"s3://{folder}"))
        self.assertTrue(tfarrow_spark._may_hold_secret("abfs://data/train?sv=1&sig=hush"))

    def test_a_table_as_version_1_stored_it(self):
        fixture = ROOT / "testdata/released/56b6509"
        minio().create_dir("released")
        fs.copy_files(str(fixture / "in/clean"), "released/clean", destination_filesystem=minio())
        schema = StructType.fromJson(json.loads((fixture / "table.json").read_text()))
        self.assertEqual(json.loads(schema[0].metadata["tfarrow.table"])["version"], 1)
        self.assert_rows(spark().read.format("tfarrow").schema(schema).load().collect(), [[0, [0.0, 1.0]], [1, [1.0, 1.0]]])

    def test_a_bad_record_fails_the_task_unless_allowed(self):
        self.damage()
        spec = self.write("spec.py", b"{'n': FixedLenFeature([], tf.int64)}")
        with self.assertRaisesRegex(Exception, r"more/b: record 4996 \(offset \d+\): the record is damaged: .* its checksum"):
            self.load(self.data, spec=str(spec)).collect()
        self.assert_rows(self.load(self.data, max_bad_records=1).collect(), self.want[:-1])

    def test_a_task_that_dies_once(self):
        self.addCleanup(tfarrow_spark.register, spark())
        with self.dying("tf2arrow") as bin_dir:
            tfarrow_spark.register(spark(), bin_dir=bin_dir)
            self.assertEqual(tuple(self.load(self.data).selectExpr("count(n)", "sum(n)").first()), (5000, sum(range(5000))))


class Job(WithShards):
    def submit(self, *args):
        """Runs the module as spark-submit would, but in the tests' one session. The manual's example uses spark-submit itself."""
        spark()
        script = str(ROOT / "cmd/spark/tfarrow_spark.py")
        with (contextlib.chdir(self.dir), contextlib.redirect_stderr(io.StringIO()) as messages,
              mock.patch.object(SparkSession, "stop"), mock.patch("sys.argv", [script, *map(str, args)])):
            try:
                runpy.run_path(script, run_name="__main__")
            except SystemExit as end:
                return subprocess.CompletedProcess(args, end.code, messages.getvalue())
            except Exception as error:  # a task has failed
                return subprocess.CompletedProcess(args, 1, f"{messages.getvalue()}{error}")

    def convert(self, *args):
        return self.submit(self.data, "-o", "out", *args)

    def names(self, folder):
        return sorted(str(p.relative_to(self.dir / folder)) for p in (self.dir / folder).rglob("*") if p.is_file())

    def test_a_task_that_dies_once(self):
        self.write(self.data / "k=1/x/c", b"")
        flags = "--compression", "zstd", "--columns", "x,*"
        with self.dying("tf2parquet") as bin_dir:
            result = self.convert("--bin-dir", bin_dir, *flags)
        self.assertEqual(result.returncode, 0, result.stdout)
        run("tf2parquet", self.data, "-o", f"{self.dir}/local/", *flags)
        self.assertEqual(self.names("out"), self.names("local"))
        for name in self.names("out")[1:]:
            got, want = (pq.ParquetFile(self.dir / folder / name).read() for folder in ("out", "local"))
            self.assertTrue(got.equals(want), name)

    def test_append(self):
        self.write("in/day=1/a", framed([example({"n": ints(1), "old": ints(1)})]))
        run("tf2parquet", self.dir / "in", "-o", f"{self.dir}/out/")
        (self.dir / "in/day=1/a").unlink()
        self.write("in/day=2/a", framed([example({"n": ints(2), "new": ints(2)})]))
        self.assertIn("union_by_name", self.submit("in", "-o", "out", "--append").stdout)
        self.assertIn("0 rows from 0 inputs", self.submit("in", "-o", "out", "--append", "--strict").stdout)
        self.assertEqual(self.names("out"), ["_SUCCESS", "day=1/a.parquet", "day=2/a.parquet"])
        self.assertEqual(pq.ParquetFile(self.dir / "out/day=2/a.parquet").read().to_pylist(), [{"n": 2, "new": 2, "old": None}])

    def test_from_a_bucket_to_a_bucket_and_resumed_by_the_command(self):
        bucket = self.upload()
        result = self.submit("--requester-pays", f"s3a://{bucket}/d+e f", "-o", f"s3a://{bucket}/out", "--resume")
        self.assertIn("5000 rows from 3 inputs", result.stdout)
        self.assert_rows(pq.read_table(f"{bucket}/out", filesystem=minio()).to_pylist(), self.want)
        said = subprocess.run([BIN / "tf2parquet", f"s3://{bucket}/d+e f", "-o", f"s3://{bucket}/out/", "--resume"],
                              check=True, capture_output=True, text=True).stderr
        self.assertIn("3 outputs kept", said)

    def test_bad_records_and_earlier_output(self):
        run("tf2parquet", self.write("old", framed([example({"n": ints(1)})])), "-o", f"{self.dir}/out/")
        self.assertIn("--overwrite to replace it", self.convert().stdout)
        self.damage()
        spec = self.write("spec.json", json.dumps({"features": [{"name": "n", "kind": "fixed_len", "dtype": "int64"}]}).encode())
        failed = self.convert("--overwrite", "--spec", spec)
        self.assertNotEqual(failed.returncode, 0)
        self.assertIn("more/b: record 4996", failed.stdout)
        self.assertFalse({"_SUCCESS", "more__b.parquet"} & set(self.names("out")))

        done = self.convert("--overwrite", "--max-bad-records", "1")
        self.assertIn("4999 rows from 3 inputs, 1 bad records skipped", done.stdout)
        self.assertIn("more/b: record 4996", done.stdout)
        self.assertEqual(self.names("out"), ["_SUCCESS", "a.gz.parquet", "more__b.parquet", "more__empty.parquet"])
        self.assert_rows(pq.read_table(self.dir / "out").to_pylist(), self.want[:-1])


class Steps(WithShards):
    """The job's steps with threads in place of a cluster, which takes seconds to start."""

    def convert(self, *inputs, **options):
        messages = []
        job = tfarrow_spark._Job(str(BIN / "tf2parquet"), map(str, inputs), {"output": f"{self.dir}/out"} | options, messages.append)
        command = job.settle(tfarrow_spark._survey_on_driver)
        job.step("begin")
        with ThreadPoolExecutor(4) as pool:
            list(pool.map(command.convert, [task for task in job.tasks for _ in range(2)]))  # each beside a twin
        return json.loads(job.step("finish"))["rows"], messages

    def files(self):
        return {path.name: path.stat().st_ino for path in (self.dir / "out").iterdir() if path.name != "_SUCCESS"}

    def test_it_resumes_the_commands_directory(self):
        run("tf2parquet", self.data, "-o", f"{self.dir}/out/")
        (self.dir / "out/a.gz.parquet").unlink()
        kept = self.files()
        self.assertEqual(self.convert(self.data, resume="true"), (5000, []))
        self.assertEqual(self.files() | kept, self.files())
        self.assertEqual(len(self.files()), 3)
        self.assert_rows(pq.read_table(self.dir / "out").to_pylist(), self.want)

    def test_it_replaces_no_single_output(self):
        (self.dir / "out").mkdir()
        run("tf2parquet", self.data / "more/b", "-o", self.dir / "out/a.gz.parquet")
        with self.assertRaisesRegex(tfarrow_spark.ConversionError, "a.gz.parquet would mix into the dataset"):
            self.convert(self.data, overwrite="true")

    def test_the_commands_rules_for_inputs(self):
        for number in range(3):
            self.write(f"s/train-0000{number}", framed([example({"n": ints(number)})]))
        for glob, rows in ("{}/s/train-0000[^0]", 2), ("file:{}/s", 3), ("file://{}/s/train-?????", 3):
            self.assertEqual(self.convert(glob.format(self.dir), overwrite="true")[0], rows, glob)
        os.symlink("nowhere", self.dir / "s/train-00003")
        with self.assertRaisesRegex(tfarrow_spark.ConversionError, "train-00003: the link leads to nothing"):
            self.convert(self.dir / "s", overwrite="true")
        with self.assertRaisesRegex(tfarrow_spark.ConversionError, "an address needs two slashes"):
            self.convert(self.data, output="s3:/bucket/out")

    def test_tfds_decode_and_explode(self):
        self.write("toy/dataset_info.json", b'{"name": "toy", "splits": [{"name": "train", "shardLengths": [1]}]}')
        self.write("toy/features.json", json.dumps({"pythonClassName": "FeaturesDict", "featuresDict": {"features": {
            "done": {"tensor": {"dtype": "int64"}}, "steps": {"sequence": {"feature": {"tensor": {"dtype": "uint8"}}, "length": "-1"}},
        }}}).encode())
        self.write("toy/toy-train.tfrecord-00000-of-00001", framed([example({"done": ints(1), "steps": ints(7, 8)})]))
        self.convert(self.dir / "toy", tfds="true", decode="done=bool", explode="steps")
        table = pq.read_table(self.dir / "out/train-00000-of-00001.parquet")
        self.assertEqual(table.select(["done", "steps"]).to_pydict(), {"done": [True, True], "steps": [7, 8]})
        self.assertEqual((str(table["done"].type), str(table["steps"].type)), ("bool", "uint8"))

    def test_pyarrows_options(self):
        bucket = self.upload()
        options = {"output": f"s3://{bucket}/out{PYARROW_OPTIONS}", "overwrite": "true"}
        self.assertEqual(self.convert(f"s3://{bucket}/d+e%20f{PYARROW_OPTIONS}", **options), (5000, []))
        self.assert_rows(pq.read_table(f"{bucket}/out", filesystem=minio()).to_pylist(), self.want)
        self.assertEqual(self.convert(f"s3://{bucket}/d+e%20f/?.gz{PYARROW_OPTIONS}", **options)[0], 3)
        left = minio().get_file_info(fs.FileSelector(f"{bucket}/out"))
        self.assertEqual(sorted(info.base_name for info in left), ["_SUCCESS", "a.gz.parquet"])

        with self.assertRaises(tfarrow_spark.ConversionError) as caught:
            self.convert(f"s3://{S3_KEY}:hush@{bucket}/d+e%20f{PYARROW_OPTIONS}")
        self.assertIn(f"s3://{bucket}/d+e f", str(caught.exception))
        self.assertNotIn("hush", str(caught.exception))

    def test_a_scheme_that_only_pyarrow_opens(self):
        """The local file system stands in for HDFS."""
        from_uri = mock.Mock(return_value=(fs.LocalFileSystem(), "/"))
        self.enterContext(mock.patch.object(tfarrow_spark, "fs", mock.Mock(
            FileSystem=mock.Mock(from_uri=from_uri), FileSelector=fs.FileSelector, FileType=fs.FileType)))
        self.write(self.data / "k=1/c", gzip.compress(b""))
        inputs, output = f"hdfs://me@namenode:8020{self.data}", f"hdfs://me@namenode:8020{self.dir}/out"
        self.assertEqual(self.convert(inputs, output=output), (5000, []))
        from_uri.assert_called_with("hdfs://me@namenode:8020/")

        (self.data / "k=1/c").unlink()
        kept = self.files()
        self.convert(inputs, output=output, resume="true", overwrite="true")
        self.assertEqual(self.files(), {name: inode for name, inode in kept.items() if name != "k=1"})
        self.assert_rows(pq.read_table(self.dir / "out").to_pylist(), self.want)

        job = tfarrow_spark._Job(str(BIN / "tf2parquet"), [inputs], {})
        self.write(self.data / "a.gz", b"")
        with self.assertRaisesRegex(tfarrow_spark.ConversionError, "a.gz: the file has changed since it was listed"):
            job.settle(tfarrow_spark._survey_on_driver)
        from_uri.side_effect = BrokenPipeError("the cluster is down")
        with self.assertRaisesRegex(tfarrow_spark.ConversionError, "a.gz: the cluster is down"):
            job.settle(tfarrow_spark._survey_on_driver)
