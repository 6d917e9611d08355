"""The module tfarrow."""

import concurrent.futures
import gc
import itertools
import json
import os
import pathlib
import shlex
import signal
import subprocess
import sys
import tempfile
import textwrap
import threading
import warnings
from unittest import mock

import duckdb
import numpy as np
import pyarrow as pa
import pyarrow.dataset
import pyarrow.parquet as pq
from support import BIN, ROOT, Case, duck

import tfarrow
from wire import example, frame, framed, ints, strings

SAMPLE = ROOT / "testdata/sample/train.tfrecord"
SAMPLE_SPEC = ROOT / "testdata/sample/spec.json"
SAMPLE_ROWS = 100
# So many copies of the sample make several batches, and far more output than a pipe holds.
COPIES = 1000
N_SPEC = {"features": [{"name": "n", "kind": "fixed_len", "dtype": "int64"}]}
NOT_N = frame(example({"n": strings("no number")}))
# Only a test that hangs comes near this.
TIMEOUT_SECONDS = 300


def numbers(*values):
    return framed(example({"n": ints(value)}) for value in values)


class ModuleCase(Case):
    """Each test has a folder as its working directory, and must leave no process, temporary file or unexpected warning."""

    def setUp(self):
        super().setUp()
        self.addCleanup(os.chdir, os.getcwd())
        os.chdir(self.dir)
        self.temporary = pathlib.Path(self.enterContext(tempfile.TemporaryDirectory()))
        self.enterContext(mock.patch("tempfile.tempdir", str(self.temporary)))
        self.enterContext(mock.patch.dict(os.environ, TMPDIR=str(self.temporary), PYTHONPATH=str(ROOT / "cmd/python")))
        self.warnings = self.enterContext(warnings.catch_warnings(record=True))
        warnings.simplefilter("ignore")
        warnings.filterwarnings("always", "tfarrow:")

        self.processes = []
        real_popen = subprocess.Popen

        def recording_popen(*args, **kwargs):
            self.processes.append(real_popen(*args, **kwargs))
            return self.processes[-1]

        self.enterContext(mock.patch("subprocess.Popen", recording_popen))

    def tearDown(self):
        gc.collect()
        self.assert_all_ended()
        self.assertEqual(self.take_warnings(), [])

    def assert_all_ended(self):
        # A process has a status only once it has been waited for, so it is no zombie either.
        self.assertEqual([process.args for process in self.processes if process.returncode is None], [])
        self.assertEqual(os.listdir(self.temporary), [])
        self.assertEqual(list(self.dir.rglob(".tfarrow-*")), [])

    def take_warnings(self):
        texts = [str(warning.message) for warning in self.warnings]
        self.warnings.clear()
        return texts

    def large(self, tail=b""):
        return self.write("large", SAMPLE.read_bytes() * COPIES + tail)

    def stand_in(self, script):
        """Puts a shell script in the place of tf2arrow. It has the real one as $real."""
        path = self.write("stand-in/tf2arrow", f"#!/bin/sh\nreal={shlex.quote(str(BIN / 'tf2arrow'))}\n{script}\n".encode())
        path.chmod(0o755)
        self.enterContext(mock.patch.dict(os.environ, PATH=f"{path.parent}{os.pathsep}{os.environ['PATH']}"))


class Reading(ModuleCase):
    def test_it_gives_what_the_command_writes(self):
        inputs = sorted((ROOT / "testdata/conformance/cases").glob("*/input.tfrecord"))
        compared = 0
        for path in inputs:
            written = subprocess.run([BIN / "tf2arrow", path, "--source-columns", "-o", "-"], capture_output=True)
            if written.returncode != 0:
                continue
            want = pa.ipc.open_stream(written.stdout).read_all()
            for batch_size in None, 2:
                with self.subTest(case=path.parent.name, batch_size=batch_size):
                    got = tfarrow.read(path, batch_size=batch_size, source_columns=True).read_all()
                    got.validate(full=True)
                    self.assertTrue(got.schema.equals(want.schema, check_metadata=True))
                    self.assert_rows(got.to_pylist(), want.to_pylist())
            compared += 1
        self.assertGreater(compared, 20)
        self.take_warnings()

    def test_batches_have_exactly_the_size(self):
        path = self.large()
        rows = SAMPLE_ROWS * COPIES
        want = tfarrow.read(path).read_all()
        self.assertGreater(len(want.to_batches()), 3)
        for size in 77, np.int64(1000), 70_000, rows, sys.maxsize:
            with self.subTest(size):
                batches = list(tfarrow.read(path, batch_size=size))
                full, rest = divmod(rows, size)
                self.assertEqual([batch.num_rows for batch in batches], [size] * full + ([rest] if rest else []))
                self.assertTrue(pa.Table.from_batches(batches).equals(want))

    def test_a_batch_holds_only_its_own_values(self):
        second = list(tfarrow.read(SAMPLE, batch_size=30))[1]
        for name in "embedding", "tokens":
            self.assertEqual(second[name].values, second[name].flatten())

    def test_memory_does_not_grow_with_the_data(self):
        script = textwrap.dedent("""
            import resource, sys, tfarrow
            size = sum(batch.nbytes for batch in tfarrow.read(["blobs"] * int(sys.argv[1]), batch_size=100))
            print(size, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024))""")
        self.write("blobs", frame(example({"blob": strings(b"\xff" * 10_000)})) * 2000)

        def measure(copies):
            # Through a shell that waits for it, the script does not inherit the peak of this process.
            command = ["sh", "-c", '"$@"; exit', "sh", sys.executable, "-W", "ignore", "-c", script, str(copies)]
            return map(int, subprocess.run(command, check=True, capture_output=True).stdout.split())

        _, small_peak = measure(1)
        size, large_peak = measure(50)
        self.assertGreater(size, 10**9)
        self.assertLess(large_peak - small_peak, size / 10)

    def test_empty_data(self):
        self.write("empty", b"")
        for batch_size in None, 5:
            reader = tfarrow.read("empty", N_SPEC, batch_size=batch_size)
            self.assertIsInstance(reader, pa.RecordBatchReader)
            self.assertEqual(reader.schema.names, ["n"])
            self.assertEqual(list(reader), [])
        with self.assertRaisesRegex(tfarrow.Error, "spec"):
            tfarrow.read("empty")

    def test_duckdb_reads_it_once(self):
        path = self.large()
        query = "SELECT count(*), sum(id) FROM reviews WHERE id < 10"
        for reviews in tfarrow.read(path), tfarrow.read(path).__arrow_c_stream__():
            with self.subTest(type(reviews)):
                self.assertEqual(duckdb.sql(query, connection=duck()).fetchall(), [(10 * COPIES, 45 * COPIES)])
                with self.assertRaisesRegex(duckdb.Error, "only once|already released"):
                    duckdb.sql(query, connection=duck()).fetchall()

    def test_a_second_pass_raises(self):
        def by_scanner(reader):
            return pyarrow.dataset.Scanner.from_batches(reader).count_rows()

        ways = by_scanner, lambda reader: sum(map(len, reader)), lambda reader: len(reader.read_all())
        for first, second in itertools.product(ways, ways):
            reader = tfarrow.read(SAMPLE)
            self.assertEqual(first(reader), SAMPLE_ROWS)
            self.assertRaisesRegex(tfarrow.Error, "only once", second, reader)

    def test_two_libraries_never_share_the_rows(self):
        reader = tfarrow.read(SAMPLE, batch_size=10)
        first = pa.RecordBatchReader.from_stream(reader)
        second = pa.RecordBatchReader.from_stream(reader)
        first.read_next_batch()
        self.assertRaisesRegex(pa.ArrowException, "only once", second.read_next_batch)
        self.assertEqual(first.read_all().num_rows, SAMPLE_ROWS - 10)

    def test_duckdb_gets_the_rest_after_a_first_look(self):
        reviews = tfarrow.read(SAMPLE, batch_size=30)
        reviews.read_next_batch()
        self.assertEqual(duckdb.sql("SELECT min(id), count(*) FROM reviews", connection=duck()).fetchall(), [(30, 70)])


class Arguments(ModuleCase):
    def values(self, inputs, **flags):
        return tfarrow.read(inputs, **flags).read_all()["n"].to_pylist()

    def test_kinds_of_input(self):
        self.write("data/a", numbers(1))
        self.write("data/b", numbers(2))
        for inputs in "data", b"data", self.dir / "data", "data/*", ["data/a", pathlib.Path("data/b")], (f"data/{c}" for c in "ab"):
            with self.subTest(inputs):
                self.assertEqual(self.values(inputs), [1, 2])

    def test_odd_names_stay_names(self):
        for name in "--version", "-o", "it's $(a); b", "caf\udce9", pathlib.Path("-"):
            with self.subTest(ascii(name)):
                self.write(name, numbers(7))
                self.assertEqual(self.values(name), [7])

    def test_more_inputs_than_a_command_line_holds(self):
        folder = pathlib.Path(*["x" * 200] * 4)
        paths = [self.write(folder / str(n), numbers(n)) for n in range(3000)]
        self.assertEqual(self.values(paths), list(range(3000)))

    def test_column_names(self):
        names = ["a,b", 'say "hi"', '"', "-x", " lead", "two\nlines", "ünï", "a", "b"]
        self.write("odd", framed([example({name: ints(1) for name in names})]))
        for columns, want in (names, names), (iter(names[:2]), names[:2]), (np.array(["b"]), ["b"]), ("b,a", ["b", "a"]):
            self.assertEqual(tfarrow.read("odd", columns=columns).read_all().column_names, want)

    def test_patterns_and_raw_records(self):
        record = example({name: ints(1) for name in ("box/x", "box/y", "n")})
        self.write("a", frame(record))
        self.assertEqual(tfarrow.read("a", columns=["n", "box/*"], exclude=["*/y"]).read_all().column_names, ["n", "box/x"])
        self.assertEqual(tfarrow.read("a", spec={"format": "raw"}).read_all().to_pylist(), [{"record": record}])

    def test_defaults_in_a_dict_may_be_python_values(self):
        self.write("a", numbers(1))
        defaults = {"float32": np.array([float("-inf"), 0.5]), "bytes": [b"\xff", "x"]}
        features = [{"name": dtype, "kind": "fixed_len", "dtype": dtype, "shape": [2], "default": d} for dtype, d in defaults.items()]
        with self.assertWarnsRegex(UserWarning, "occurs in no record"):
            rows = tfarrow.read("a", spec={"features": features}).read_all().to_pylist()
        self.assertEqual(rows, [{"float32": [float("-inf"), 0.5], "bytes": [b"\xff", b"x"]}])
        with open("a", "rb") as file, self.assertRaisesRegex(TypeError, "not an open file"):
            tfarrow.read(file)

    def test_the_caller_and_a_library_never_share_the_rows(self):
        self.write("a", numbers(1, 2, 3))
        for use_up in list, lambda reader: reader.read_all():
            with tfarrow.read("a", batch_size=1) as reader:
                self.assertEqual(len(use_up(reader)), 3)
                with self.assertRaisesRegex(Exception, "only once"):
                    pa.RecordBatchReader.from_stream(reader).read_all()
        with tfarrow.read("a", batch_size=1) as reader:
            export = pa.RecordBatchReader.from_stream(reader)
            next(export)
            for read in reader.read_all, reader.read_pandas, reader.__next__:
                self.assertRaisesRegex(tfarrow.Error, "only once", read)
            self.assertEqual(export.read_all().num_rows, 2)

    def test_switches_and_absent_flags(self):
        self.write("a", numbers(1, 2))
        table = tfarrow.read("a", source_columns=True, limit=1).read_all()
        self.assertEqual(table.to_pylist(), [{"n": 1, "_file": "a", "_record": 0}])
        table = tfarrow.read("a", source_columns=False, deterministic=False, limit=None, inspect=False, utf8=[], decode={}).read_all()
        self.assertEqual(table.to_pylist(), [{"n": 1}, {"n": 2}])
        self.assertEqual(self.values("a", limit=0), [])

    def test_decode(self):
        self.write("a", framed([example({"a=b": ints(1), "grid": strings(bytes([1, 2, 3, 4]))})]))
        for decode in {"a=b": "bool", "grid": "uint8[2,2]"}, ["a=b=bool", "grid=uint8[2,2]"]:
            table = tfarrow.read("a", decode=decode).read_all()
            self.assertEqual(table.schema.field("a=b").type, pa.bool_())
            self.assertEqual(table["grid"].to_pylist(), [[[1, 2], [3, 4]]])
        self.assertEqual(tfarrow.read("a", decode="grid=uint8[4,1]").read_all()["grid"].to_pylist(), [[[1], [2], [3], [4]]])

    def test_folders_and_renames(self):
        self.write("d/day=1/a", framed([example({"a=b": ints(1), "c.d": ints(2)})]))
        self.assertEqual(tfarrow.read("d", rename={"a=b": "x"}).read_all().to_pylist(), [{"x": 1, "c.d": 2, "day": 1}])
        self.assertEqual(tfarrow.read("d", rename="auto").read_all().column_names, ["a_b", "c_d", "day"])

    def test_append_reports_what_it_kept(self):
        for day in 1, 2:
            self.write(f"d/day={day}/a", numbers(day))
            report = tfarrow.convert("d", "lake/", append=True, strict=True)
        self.assertEqual(([each["kept"] for each in report["inputs"]], report["warnings"]), ([True, False], []))

    def test_a_spec_is_a_path_or_a_dict(self):
        want = ["id", "category", "stars", "price", "embedding", "tokens"]
        for spec in SAMPLE_SPEC, str(SAMPLE_SPEC), json.loads(SAMPLE_SPEC.read_text()):
            self.assertEqual(tfarrow.read(SAMPLE, spec).read_all().column_names, want)

    def test_what_is_refused(self):
        self.write("a", numbers(1))
        for inputs, flags, word in [
            ([], {}, "INPUT"), ("missing", {}, "missing"), ("a", {"columns": []}, "columns"), ("a", {"split": []}, "split"),
            ("a", {"columns": ["absent"]}, "absent"), ("a", {"batch_size": 0}, "batch.size"), ("a", {"colums": "n"}, "colums"),
            ("a", {"spec": {}}, "spec"), ("a", {"spec": ""}, "spec"), ("a", {"inspect": True}, "inspect"), ("a", {"head": 0}, "head"),
            ("a", {"check": True}, "check"), ("a", {"print_spec": True}, "print-spec"), ("a", {"help": True}, "help"),
        ]:
            with self.subTest(inputs=inputs, flags=flags):
                self.assertRaisesRegex(tfarrow.Error, word, tfarrow.read, inputs, **flags)
                self.assertRaisesRegex(tfarrow.Error, word, tfarrow.convert, inputs, "out.parquet", **flags)
        self.assertRaisesRegex(tfarrow.Error, "convert", tfarrow.read, "a", output="out.arrow")
        for inputs, flags in ([1], {}), ("a", {"rejects": False}), ("a", {"columns": [0]}), ("a", {"batch_size": 2.5}):
            with self.subTest(inputs=inputs, flags=flags):
                self.assertRaises(TypeError, tfarrow.read, inputs, **flags)
        self.assertEqual(os.listdir(), ["a"])

    def test_no_command(self):
        with mock.patch.dict(os.environ, PATH=str(self.dir)), self.assertRaisesRegex(tfarrow.Error, "tf2arrow.*PATH"):
            tfarrow.read(SAMPLE)


class Failures(ModuleCase):
    def assert_every_way_raises(self, open_reader, pattern):
        def by_batch(reader):
            while True:
                reader.read_next_batch()

        for way in pa.RecordBatchReader.read_all, by_batch, list, pa.RecordBatchReader.read_pandas:
            with self.subTest(way):
                reader = open_reader()
                self.assertRaisesRegex(tfarrow.Error, pattern, way, reader)
                self.assertRaisesRegex(tfarrow.Error, pattern, way, reader)  # and again, not an end
                self.assert_all_ended()
        reader = open_reader()
        with self.assertRaisesRegex(duckdb.Error, pattern):
            duckdb.sql("SELECT count(*) FROM reader", connection=duck()).fetchall()

    def test_a_bad_record(self):
        path = self.large(tail=NOT_N)
        for batch_size in None, 999:
            self.assert_every_way_raises(lambda: tfarrow.read(path, SAMPLE_SPEC, batch_size=batch_size), f"record {SAMPLE_ROWS * COPIES}")

    def test_no_short_batch_comes_before_an_error(self):
        sizes = set()
        with self.assertRaises(tfarrow.Error):
            for batch in tfarrow.read(self.large(tail=NOT_N), SAMPLE_SPEC, batch_size=999):
                sizes.add(batch.num_rows)
        self.assertEqual(sizes, {999})

    def test_a_killed_command(self):
        path = self.large()

        def open_and_kill():
            reader = tfarrow.read(path, SAMPLE_SPEC)
            os.kill(self.processes[-1].pid, signal.SIGKILL)
            return reader

        self.assert_every_way_raises(open_and_kill, "killed by signal 9")

    def test_a_stream_that_is_cut_between_batches(self):
        # The last 8 bytes mark the end. A process that ignores SIGCHLD sees the status 0 even of a killed command.
        self.stand_in('"$real" "$@" >whole; head -c $(($(wc -c <whole) - 8)) whole')
        self.assert_every_way_raises(lambda: tfarrow.read(SAMPLE), "ends too early")

    def test_a_failure_after_the_last_batch(self):
        self.stand_in('"$real" --quiet "$@"; echo "tf2arrow: the disk is full" >&2; exit 1')
        self.assert_every_way_raises(lambda: tfarrow.read(SAMPLE), "tf2arrow: the disk is full")


class Warnings(ModuleCase):
    def test_a_flood_of_skips_ends_in_a_count(self):
        self.write("a", (NOT_N * 9 + numbers(1)) * 5000)
        self.assertEqual(tfarrow.read("a", N_SPEC, max_bad_records=45_000).read_all().num_rows, 5000)
        self.assertEqual(["44900 more skips" in text for text in self.take_warnings()], [False] * 100 + [True])
        self.assertEqual(tfarrow.convert("a", "a.parquet", spec=N_SPEC, max_bad_records=45_000)["skipped"], 45_000)
        self.assertEqual(["44900 more skips" in text for text in self.take_warnings()], [False] * 100 + [True])

    def test_they_come_while_reading_and_name_the_caller(self):
        self.write("a", NOT_N + numbers(1) * 500_000)
        with tfarrow.read("a", N_SPEC, max_bad_records=1) as reader:
            reader.read_next_batch()
            self.assertEqual([(warning.category, warning.filename) for warning in self.warnings], [(UserWarning, __file__)])
        self.assertRegex(self.take_warnings()[0], "^tfarrow: .*record 0")

    def test_they_stay_out_of_an_error(self):
        self.write("a", NOT_N * 2)
        with self.assertRaisesRegex(tfarrow.Error, r"\Atf2parquet: [^\n]*record 1[^\n]*\Z"):
            tfarrow.convert("a", "a.parquet", spec=N_SPEC, max_bad_records=1)
        self.assertEqual(len(self.take_warnings()), 1)

    def test_hints_unless_quiet(self):
        self.write("data/a", numbers(1))
        self.write("data/features.json", b"{}")
        self.write("data/dataset_info.json", b"{}")
        tfarrow.read("data").read_all()
        self.assertRegex("\n".join(self.take_warnings()), "^tfarrow: hint: .*--tfds")
        tfarrow.read("data", quiet=True).read_all()
        self.assertEqual(self.take_warnings(), [])

    def test_as_errors_they_stop_the_reader(self):
        reader = tfarrow.read(self.large(tail=NOT_N), SAMPLE_SPEC, max_bad_records=1)
        warnings.filterwarnings("error", "tfarrow:")
        self.assertRaises(UserWarning, reader.read_all)
        self.assertRaises(tfarrow.Error, reader.read_all)
        self.assert_all_ended()


class Lifetime(ModuleCase):
    def running_reader(self):
        """Returns a reader whose command has an unfinished file, and cannot end by itself."""
        reader = tfarrow.read(self.large(), SAMPLE_SPEC, max_bad_records=1, rejects="rejects")
        self.assertIsNone(self.processes[-1].poll())
        self.assertEqual(len(list(self.dir.glob(".tfarrow-*"))), 1)
        return reader

    def start_script(self, script):
        """Starts Python in a process group of its own, which its commands join."""
        self.large()
        prelude = f"import os, sys, tfarrow\nSPEC = {str(SAMPLE_SPEC)!r}\n"
        return subprocess.Popen([sys.executable, "-c", prelude + textwrap.dedent(script)],
                                stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True, start_new_session=True)

    def finish_script(self, process):
        """Returns what it has printed, and checks that it succeeds and that no command outlives it."""
        stdout, stderr = process.communicate(timeout=TIMEOUT_SECONDS)
        self.assertEqual((process.returncode, stderr), (0, ""))
        self.assertRaises(ProcessLookupError, os.killpg, process.pid, 0)
        self.assert_all_ended()
        return stdout

    def test_closing(self):
        with self.running_reader() as reader:
            reader.read_next_batch()
        self.assert_all_ended()
        self.assertRaisesRegex(tfarrow.Error, "closed", reader.read_all)
        reader.close()

    def test_dropping_needs_no_garbage_collection(self):
        gc.disable()
        self.addCleanup(gc.enable)
        reader = self.running_reader()
        del reader
        self.assert_all_ended()
        for _ in self.running_reader():
            break
        self.assert_all_ended()

    def test_reading_to_the_end(self):
        reader = self.running_reader()
        reader.read_all()
        self.assert_all_ended()
        self.assertTrue(self.processes[-1].stdout.closed)
        self.assertRaises(StopIteration, reader.read_next_batch)

    def test_an_exported_stream_outlives_its_reader(self):
        exported = pa.RecordBatchReader.from_stream(self.running_reader())
        gc.collect()
        self.assertEqual(exported.read_all().num_rows, SAMPLE_ROWS * COPIES)

    def test_made_in_a_thread_that_ends(self):
        with concurrent.futures.ThreadPoolExecutor(1) as pool:
            reader = pool.submit(self.running_reader).result()
        self.assertEqual(reader.read_all().num_rows, SAMPLE_ROWS * COPIES)

    def test_closing_frees_a_thread_that_waits(self):
        # This command sends the start of its output, and then nothing.
        self.stand_in('"$real" "$@" >whole; head -c $(($(wc -c <whole) - 8)) whole; exec sleep 3600')
        reader = tfarrow.read(SAMPLE)
        has_first_batch = threading.Event()

        def read():
            for _ in reader:
                has_first_batch.set()

        with concurrent.futures.ThreadPoolExecutor(1) as pool:
            reading = pool.submit(read)
            self.assertTrue(has_first_batch.wait(TIMEOUT_SECONDS))
            reader.close()
            self.assertRaisesRegex(tfarrow.Error, "closed", reading.result, TIMEOUT_SECONDS)

    def test_exit_with_an_open_reader(self):
        script = 'reader = tfarrow.read("large", SPEC, rejects="rejects"); print(len(reader.schema))'
        self.assertEqual(self.finish_script(self.start_script(script)), "6\n")

    def test_exit_while_duckdb_reads_ahead(self):
        process = self.start_script("""
            import duckdb
            reader = tfarrow.read("large", SPEC, batch_size=10)
            print(duckdb.connect(config={"autoinstall_known_extensions": False}).sql("SELECT id FROM reader LIMIT 1").fetchall())""")
        self.assertEqual(self.finish_script(process), "[(0,)]\n")

    def test_an_open_reader_has_no_temporary_file(self):
        with tfarrow.read(self.large(), json.loads(SAMPLE_SPEC.read_text())):
            self.assertEqual(os.listdir(self.temporary), [])

    def test_a_forked_child_neither_reads_nor_ends_it(self):
        process = self.start_script("""
            import warnings
            warnings.simplefilter("ignore", DeprecationWarning)  # of forking beside pyarrow's threads
            tried = tfarrow.read("large", SPEC)
            untouched = tfarrow.read("large", SPEC)
            if os.fork() == 0:
                try:
                    tried.read_next_batch()
                except tfarrow.Error as error:
                    print("fork" in str(error), tfarrow.read("large", SPEC, limit=5).read_all().num_rows)
                sys.exit()
            os.wait()
            print(tried.read_all().num_rows, untouched.read_all().num_rows)""")
        self.assertEqual(self.finish_script(process), f"True 5\n{SAMPLE_ROWS * COPIES} {SAMPLE_ROWS * COPIES}\n")

    def test_ctrl_c(self):
        os.mkfifo("pipe")
        for call in 'tfarrow.read("pipe", SPEC).read_all()', 'tfarrow.convert("pipe", "out.parquet", spec=SPEC)':
            # A terminal signals the whole group, and kill -INT only Python.
            for send in os.killpg, os.kill:
                with self.subTest(call=call, send=send):
                    process = self.start_script(f"""
                        import signal
                        signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job starts without it
                        try:
                            {call}
                        except KeyboardInterrupt:
                            print("interrupted")""")
                    with open("pipe", "wb") as pipe:
                        pipe.write((self.dir / "large").read_bytes())
                        pipe.flush()
                        send(process.pid, signal.SIGINT)
                        self.assertEqual(self.finish_script(process), "interrupted\n")
                    self.assertFalse(os.path.exists("out.parquet"))


class Converting(ModuleCase):
    def setUp(self):
        super().setUp()
        self.write("data/a", numbers(1, 2))
        self.write("data/b", numbers(3))

    def test_the_report(self):
        report = tfarrow.convert("data", "-out.parquet")
        self.assertEqual((report["rows"], report["skipped"]), (3, 0))
        self.assertEqual([(each["input"], each["rows"]) for each in report["inputs"]], [("data/a", 2), ("data/b", 1)])
        self.assertEqual(pq.read_table("-out.parquet")["n"].to_pylist(), [1, 2, 3])
        self.assertEqual(sorted(os.listdir()), ["-out.parquet", "data"])

    def test_the_name_picks_the_format(self):
        os.mkdir("existing")
        for output, file, magic in [
            ("a.arrow", "a.arrow", b"ARROW1"), (pathlib.Path("a.FEATHER"), "a.FEATHER", b"ARROW1"), ("a.ipc", "a.ipc", b"ARROW1"),
            ("plain", "plain", b"PAR1"), ("new/", "new/a.parquet", b"PAR1"), (pathlib.Path("existing"), "existing/a.parquet", b"PAR1"),
            ("new.arrow/", "new.arrow/a.arrow", b"ARROW1"),
        ]:
            with self.subTest(output):
                tfarrow.convert("data", output)
                self.assertEqual((self.dir / file).read_bytes()[:len(magic)], magic)

    def test_resume_and_overwrite(self):
        first = tfarrow.convert("data", "out/", resume=True)
        inode = os.stat("out/a.parquet").st_ino
        os.remove("out/b.parquet")
        self.assertRaisesRegex(tfarrow.Error, "--overwrite", tfarrow.convert, "data", "out/", overwrite=False)
        first["inputs"][0]["kept"] = True
        self.assertEqual(tfarrow.convert("data", "out/", resume=True), first)
        self.assertEqual(os.stat("out/a.parquet").st_ino, inode)
        self.assertEqual(sorted(os.listdir("out")), ["_SUCCESS", "a.parquet", "b.parquet"])

    def test_the_callers_own_report(self):
        report = tfarrow.convert("data", "out.parquet", report="report.json")
        self.assertEqual(report["rows"], 3)
        self.assertEqual(json.loads((self.dir / "report.json").read_text()), report)
        self.assertRaisesRegex(tfarrow.Error, "report.json", tfarrow.convert, "data", "other.parquet", report="report.json")
        for unreadable in "-", os.devnull, "elsewhere://bucket/report.json":
            self.assertRaisesRegex(tfarrow.Error, "local file", tfarrow.convert, "data", "other.parquet", report=unreadable)
        self.assertFalse(os.path.exists("other.parquet"))

    def test_empty_data(self):
        self.assertEqual(tfarrow.convert(self.write("empty", b""), "out.parquet", spec=N_SPEC)["rows"], 0)
        self.assertEqual(pq.read_table("out.parquet").shape, (0, 1))
