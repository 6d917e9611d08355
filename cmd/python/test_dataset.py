"""tfarrow.dataset as a table. Damage that does not fail a query shows what the query has not read."""

import concurrent.futures
import os
import pickle
import random
import subprocess
import sys
import textwrap

import duckdb
import polars as pl
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.dataset as ds
from support import Case, duck, minio
from test_tfarrow import COPIES, N_SPEC, NOT_N, SAMPLE, SAMPLE_ROWS, SAMPLE_SPEC, ModuleCase, numbers

import tfarrow
from wire import example, floats, frame, framed, ints, strings

TWO_COLUMNS = {"features": [*N_SPEC["features"], {"name": "a", "kind": "fixed_len", "dtype": "int64"}]}


def sql(query, **tables):
    connection = duck()
    for name, table in tables.items():
        connection.register(name, table)
    return connection.sql(query).fetchall()


class Scanning(ModuleCase):
    def days(self, **flags):
        """Day 2 has a column that does not fit, and day 3 is cut short."""
        self.write("d/day=1/x", framed(example({"n": ints(n), "a": ints(1)}) for n in range(4)))
        self.write("d/day=2/x", framed(example({"n": ints(n), "a": floats(1)}) for n in range(4, 8)))
        self.write("d/day=3/x", framed(example({"n": ints(n), "a": ints(1)}) for n in range(8, 12))[:-1])
        return tfarrow.dataset("d", TWO_COLUMNS, **flags)

    def test_any_number_of_scans_also_at_once(self):
        data = tfarrow.dataset(SAMPLE)
        want = tfarrow.read(SAMPLE).read_all()
        self.assertTrue(data.to_table().equals(want, check_metadata=True))
        self.assertEqual(sql("SELECT count(*) FROM t a JOIN t b USING (id) WHERE a.id > (SELECT avg(id) FROM t)", t=data), [(50,)])
        self.assertEqual(sql("SELECT max(s) FROM (SELECT sum(id) OVER (PARTITION BY id % 2) s FROM t)", t=data), [(2500,)])
        with concurrent.futures.ThreadPoolExecutor(4) as pool:
            for table in pool.map(lambda name: data.to_table([name]), want.column_names):
                self.assertEqual(table, want.select(table.column_names))
        self.assertEqual(data.head(3, ["stars", "id"], pc.field("id") > 9), want.select(["stars", "id"])[10:13])
        self.assertEqual(data.to_table(["stars"], pc.field(want.column_names.index("id")) < 2), want.select(["stars"])[:2])
        self.assertEqual((data.head(0).schema, data.head(1000)), (want.schema, want))
        self.assertEqual((data.count_rows(), data.count_rows(pc.field("id") < 7), data.to_table([]).num_rows), (100, 7, 100))
        self.assertEqual(tfarrow.dataset(SAMPLE, data.spec).to_table(), want)

    def test_it_is_listed_and_counted_once(self):
        self.write("d/a", numbers(1, 2))
        data = tfarrow.dataset("d")
        self.assertEqual(data.count_rows(), 2)
        self.write("d/b", numbers(3))
        os.chdir("d")
        started = len(self.processes)
        copy = pickle.loads(pickle.dumps(data))
        self.assertEqual((copy.count_rows(), len(self.processes)), (2, started))
        self.assertEqual(copy.to_table()["n"].to_pylist(), [1, 2])
        self.write("d/a", numbers(1, 2, 3))
        self.assertRaisesRegex(tfarrow.Error, "d/a.*changed", copy.to_table)

    def test_duckdb_reads_only_what_it_needs(self):
        data = self.days()
        self.assertEqual(sql("SELECT day, sum(n) FROM t WHERE day <= 2 GROUP BY ALL ORDER BY ALL", t=data), [(1, 6), (2, 22)])
        self.assertEqual(sql("SELECT sum(a) FROM t WHERE day = 1 AND n > 0", t=data), [(3,)])
        self.assertEqual(sql("SELECT count(*) FROM t WHERE day > 3", t=data), [(0,)])
        self.assertRaisesRegex(duckdb.Error, "day=2", sql, "SELECT sum(a) FROM t WHERE day = 2", t=data)
        self.assertRaisesRegex(duckdb.Error, "day=3", sql, "SELECT count(*) FROM t", t=data)

    def test_polars_reads_only_what_it_needs(self):
        frame = self.days().to_polars()
        self.assertEqual(frame.filter(pl.col("n") > 5, pl.col("day") < 3).select("n").collect().rows(), [(6,), (7,)])
        self.assertEqual(frame.head(3).filter(pl.col("n") > 1).collect().rows(), [(2, 1, 1)])
        self.assertRaisesRegex(Exception, "day=2", frame.collect)

    def test_skips_do_not_depend_on_the_columns(self):
        data = self.days(max_bad_records=5)
        self.assertEqual(data.to_table(["n"])["n"].to_pylist(), [0, 1, 2, 3, 8, 9, 10])
        self.assertEqual(data.count_rows(), 7)
        self.assertEqual(len(self.take_warnings()), 10)

    def test_odd_names_and_values_stay_text(self):
        names = ["a,b", "*", 'say "hi"', "a.b", "x[0]", "ünï", " "]
        self.write("d/k=it's%2F%22/x", framed(example({name: ints(n + i) for i, name in enumerate(names)}) for n in (0, 10)))
        data = tfarrow.dataset("d")
        for i, name in enumerate(names):
            with self.subTest(name):
                table = data.to_table([name], (pc.field(name) > 9) & (pc.field("k") == "it's/\""))
                self.assertEqual(table.to_pylist(), [{name: 10 + i}])
                self.assertEqual(data.count_rows(pc.field(name) > 9), 1)
        self.assertEqual(data.to_polars().filter(pl.col("a.b") > 9).collect().rows(), [tuple(data.to_table().to_pylist()[1].values())])

    def test_a_default_keeps_its_sign(self):
        self.write("a", frame(b""))
        data = tfarrow.dataset("a", {"features": [{"name": "x", "kind": "fixed_len", "dtype": "float32", "default": -0.0}]})
        self.assert_rows(data.to_table()["x"].to_pylist(), [-0.0])
        self.take_warnings()

    def test_what_is_refused(self):
        data = tfarrow.dataset(self.write("a", numbers(1)))
        for call, word in [
            (lambda: data.to_table(["m"]), "no column 'm'"), (lambda: data.to_table(["n", "n"]), "twice"),
            (lambda: tfarrow.dataset("a", seed=1), "loader"), (lambda: data.head(-1), "negative"),
            (lambda: tfarrow.dataset("a", file_size="1MB"), "FileSize"), (lambda: data.scanner().to_table(), "to_batches"),
            (lambda: ds.write_dataset(data, "out", format="ipc"), "to_batches"),
            (lambda: data.filter(pc.field("n") > 0), "to_table"), (lambda: tfarrow.dataset("a", limit=1), "--limit"),
            (lambda: tfarrow.dataset("a", output="out"), "OUTPUT"), (lambda: tfarrow.dataset(os.devnull, N_SPEC), "must be a file"),
        ]:
            with self.subTest(word):
                self.assertRaisesRegex(tfarrow.Error, word, call)
        self.assertRaisesRegex(pa.ArrowInvalid, "m", data.to_table, filter=(pc.field("m") > 0) & pc.scalar(False))
        # These would otherwise find no rows.
        for call in lambda: ds.Scanner.from_dataset(data).to_table(), lambda: ds.dataset([data]).to_table():
            self.assertRaisesRegex((OSError, tfarrow.Error), "to_table or to_batches", call)

    def test_a_scan_that_is_dropped_ends_its_command(self):
        data = tfarrow.dataset(self.large(tail=NOT_N), SAMPLE_SPEC)
        self.assertEqual(next(data.to_batches(filter=pc.field("id") > 0))["id"][0].as_py(), 1)
        self.assertEqual(data.head(1).num_rows, 1)
        self.assert_all_ended()
        self.assertRaisesRegex(tfarrow.Error, f"record {SAMPLE_ROWS * COPIES}", data.to_table)

    def test_a_slow_query_holds_little_and_exits_cleanly(self):
        script = textwrap.dedent("""
            import duckdb, resource, sys, tfarrow
            data = tfarrow.dataset(["blobs"] * int(sys.argv[1]))
            connection = duckdb.connect(config={"autoinstall_known_extensions": False})
            connection.sql("SET enable_progress_bar = false")  # which it would print after two seconds
            connection.sql("SELECT count(DISTINCT md5(blob)) FROM data").fetchall()
            connection.sql("SELECT * FROM data LIMIT 1").fetchall()
            print(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024))""")
        self.write("blobs", frame(example({"blob": strings(b"\xff" * 10_000)})) * 2000)
        # Through a shell that waits for it, the script does not inherit the peak of this process.
        command = ["sh", "-c", '"$@"; exit', "sh", sys.executable, "-c", script]
        peaks = [int(subprocess.check_output([*command, copies])) for copies in ("1", "40")]
        self.assertLess(peaks[1] - peaks[0], 80 * 10**6)


class InABucket(Case):
    def test_a_changed_object_is_an_error(self):
        def put(*values):
            with minio().open_output_stream("a-table/day=1/a") as out:
                out.write(numbers(*values))

        minio().create_dir("a-table")
        put(1, 2)
        data = tfarrow.dataset("s3://a-table/")
        self.assertEqual(sql("SELECT sum(n + day) FROM t", t=data), [(5,)])
        put(3, 4)
        self.assertRaisesRegex(tfarrow.Error, "changed", data.to_table)


class RandomQueries(Case):
    """Each query must give what it gives on the same data as Parquet."""

    VALUES = {"n": [-3, 0, 2, 7], "x": [-1.5, 0.0, 2.25], "s": ["", "a", "ab", "it's"],
              "day": [1, 2, 10], "zone": ["eu", "us"], "k": [5, 6]}

    def setUp(self):
        super().setUp()
        self.random = random.Random(21)
        make = {"n": ints, "x": floats, "s": strings}
        # Some files lack a folder, and k is both a feature and a folder.
        for i, folder in enumerate(["day=1/zone=eu", "day=1/zone=us", "day=10", "day=2/zone=eu/k=5", "day=2/zone=eu", ".", "zone=us/k=6"]):
            records = []
            for row in range(30):
                features = {name: kind(self.random.choice(self.VALUES[name])) for name, kind in make.items() if self.random.random() < 0.8}
                features |= {"id": ints(i * 30 + row), "list": ints(*range(row % 3)), "pair": floats(row, i)}
                records.append(example(features | ({} if "k=" in folder else {"k": ints(self.random.choice(self.VALUES["k"]))})))
            self.write(f"d/{folder}/part", framed(records))
        self.data = tfarrow.dataset(self.dir / "d")
        self.parquet = self.dir / "all.parquet"
        tfarrow.convert(self.dir / "d", self.parquet)

    def condition(self, depth=0):
        """Returns one condition as SQL, for polars and for pyarrow."""
        if depth < 3 and self.random.random() < 0.55:
            a, b = self.condition(depth + 1), self.condition(depth + 1)
            both = f"({a[0]} AND {b[0]})", a[1] & b[1], a[2] & b[2]
            return self.random.choice([both, both, (f"({a[0]} OR {b[0]})", a[1] | b[1], a[2] | b[2]), (f"(NOT {a[0]})", ~a[1], ~a[2])])
        name = self.random.choice(list(self.VALUES))
        value, other = self.random.sample(self.VALUES[name], 2)
        literal, other_literal = ("'" + v.replace("'", "''") + "'" if isinstance(v, str) else v for v in (value, other))
        column, field = pl.col(name), pc.field(name)
        return self.random.choice([
            (f"({name} = {literal})", column == value, field == value), (f"({name} <> {literal})", column != value, field != value),
            (f"({name} < {literal})", column < value, field < value), (f"({name} >= {literal})", column >= value, field >= value),
            (f"({name} IS NULL)", column.is_null(), field.is_null()),
            (f"({name} IN ({literal}, {other_literal}))", column.is_in([value, other]), (field == value) | (field == other)),
        ])

    def test_duckdb_polars_and_pyarrow(self):
        connection = duck()
        connection.register("ours", self.data)
        connection.sql(f"CREATE VIEW theirs AS FROM '{self.parquet}'")
        frames = self.data.to_polars(), pl.scan_parquet(self.parquet)
        for _ in range(100):
            text, predicate, expression = self.condition()
            names = self.random.sample(self.data.schema.names, self.random.randint(1, 4))
            listed = ", ".join(f'"{name}"' for name in names)
            join = self.random.choice(["", "", "SEMI JOIN (VALUES (1), (10)) days(day) USING (day)"])
            top = self.random.choice(["", "LIMIT 5"])
            limit = self.random.randint(0, 100)
            query = self.random.choice([
                lambda frame: frame.filter(predicate).select(names), lambda frame: frame.filter(predicate).select(pl.len()),
                lambda frame: frame.filter(predicate).head(limit).select(names),
                lambda frame: frame.head(limit).filter(predicate).select(names),
                lambda frame: frame.select(pl.len()), lambda frame: frame.slice(limit, 9).select(names),
            ])
            with self.subTest(text, names=names):
                ours, theirs = (connection.sql(f"SELECT {listed} FROM {table} {join} WHERE {text} ORDER BY id {top}").fetchall()
                                for table in ("ours", "theirs"))
                self.assert_rows(ours, theirs)
                self.assert_rows(*(query(frame).collect().rows() for frame in frames))
                want = connection.sql(f"SELECT {listed} FROM theirs WHERE {text} ORDER BY id").fetchall()
                self.assert_rows(self.data.to_table(names, expression).to_pylist(), want)
