"""Every reader gets the values of every kind of page, checks the checksums it can, and can rely on the page index."""

import json
import operator

import fastparquet
import numpy as np
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
from support import Case, duck, run, spark

from wire import example, field, floats, framed, ints, strings

TABLE_READERS = {
    "pyarrow": lambda path: pq.read_table(path, page_checksum_verification=True),
    "duckdb": lambda path: duck().read_parquet(str(path)).to_arrow_table(),
    "polars": lambda path: pl.read_parquet(path).to_arrow(),
    "spark": lambda path: spark().read.parquet(str(path)).toArrow(),
}


class PageCase(Case):
    def convert(self, features, records, *flags):
        path = self.dir / "out.parquet"
        spec = self.write("spec.json", json.dumps({"features": features}).encode())
        run("tf2parquet", self.write("in", framed(records)), "--spec", spec, "-o", path, "--overwrite", *flags)
        return path

    def assert_columns(self, path, want):
        for reader, read in TABLE_READERS.items():
            table = read(path)
            for name, values in want.items():
                with self.subTest(name, reader=reader):
                    self.assertTrue(table[name].to_pylist() == values)
        flat = [f.name for f in pq.read_schema(path) if f.name in want and not pa.types.is_nested(f.type)]
        with path.open("rb") as file:
            table = pa.Table.from_pandas(fastparquet.ParquetFile(file).to_pandas(flat))
        for name in flat:
            with self.subTest(name, reader="fastparquet"):
                self.assertTrue(table[name].to_pylist() == want[name])


def data_encodings(path, column):
    """Those of a chunk in the first row group. PLAIN is left out, since a dictionary is stored that way too."""
    return set(pq.read_metadata(path).row_group(0).column(column).encodings) - {"RLE", "PLAIN"}


class Encodings(PageCase):
    def test_large_rows(self):
        """Pages that snappy stores as they are, a row that spans pages, wide indices, and a dictionary that overflows."""
        rng = np.random.default_rng(0)
        features = [{"name": n, "kind": "var_len", "dtype": t} for n, t in
                    {"noise": "float32", "blob": "bytes", "wide": "int64", "many": "int64"}.items()]
        features += [{"name": "none", "kind": "fixed_len", "dtype": "int64", "shape": [0], "default": 0}]
        noise = [rng.standard_normal(n, "f") for n in (9000, 0, 2**24 + 5, 300_000, 1)]
        want = {"blob": [[rng.bytes(40_000)] for _ in noise],
                "wide": [(np.arange(140_000) % 70_000 * 0x123456789ab).tolist() for _ in noise],
                "many": [rng.integers(0, 2**62, 70_000).repeat(2).tolist() for _ in noise],
                "none": [[] for _ in noise]}
        records = [example({"noise": field(2, field(1, noise[i].tobytes())), "blob": strings(*want["blob"][i]),
                            "wide": ints(*want["wide"][i]), "many": ints(*want["many"][i])}) for i in range(len(noise))]
        path = self.convert(features, records, "--row-group-size", "1GB")
        self.assertFalse(pq.read_metadata(path).row_group(0).column(0).has_offset_index)
        for reader, read in TABLE_READERS.items():
            with self.subTest(reader):
                table = read(path)
                self.assertTrue(all(np.array_equal(got.values, row) for got, row in zip(table["noise"], noise, strict=True)))
                self.assertTrue(table.select(list(want)).to_pydict() == want)

    def test_integers(self):
        """Integers of every width, alone and after a dictionary, with nulls and in lists."""
        rng = np.random.default_rng(0)
        rows = 70_000
        count = np.arange(rows)
        plain, dictionary = set(), {"RLE_DICTIONARY"}
        columns = {
            "sorted": (count * 1000 - 2**62, plain),
            "falling": (2**63 - 1 - count // 20, dictionary),
            "dense": (rng.integers(-2**39, 2**39, rows), plain),
            "all_widths": (rng.integers(0, 2 ** (count // 32 % 55)), dictionary),
            "labels_then_ids": (np.where(count < rows // 2, count * 5 % 7, count * 9), dictionary),
            "any": (rng.integers(-2**63, 2**63, rows), plain),
        }
        want = {name: values.tolist() for name, (values, _) in columns.items()}
        want["gaps"] = [i if i % 3 else None for i in range(rows)]
        want["int32"] = (count * 7 - 2**31).tolist()
        want["lists"] = [list(range(4 * i, 4 * i + i % 4)) for i in range(rows)]
        features = [{"name": name, "kind": "fixed_len", "dtype": "int64"} for name in columns] + [
            {"name": "gaps", "kind": "fixed_len", "dtype": "int64", "nullable": True},
            {"name": "int32", "kind": "fixed_len", "dtype": "int64", "as": {"dtype": "int32"}},
            {"name": "lists", "kind": "var_len", "dtype": "int64"}]
        records = [example({name: ints(*values[i]) if name == "lists" else ints(values[i])
                            for name, values in want.items() if values[i] is not None}) for i in range(rows)]
        path = self.convert(features, records)
        self.assertEqual([data_encodings(path, c) for c in range(len(want))], [e for _, e in columns.values()] + [plain] * 3)
        self.assert_columns(path, want)

    def test_narrow_integers(self):
        """Values that are their own indices, at 1 to 16 bits."""
        rng = np.random.default_rng(0)
        shape = 300, 1000
        arrays = {"mask": rng.integers(0, 2, shape, "u1"), "classes": rng.integers(0, 21, shape, "u1"),
                  "pixels": rng.integers(0, 256, shape, "u1"), "signed": rng.integers(-128, 128, shape, "i1"),
                  "samples": rng.integers(-2**15, 2**15, shape, "i2"), "blank": np.zeros(shape, "u1")}
        features = [{"name": name, "kind": "fixed_len", "dtype": "bytes", "as": {"encoding": "raw", "dtype": a.dtype.name, "shape": [1000]}}
                    for name, a in arrays.items()]
        path = self.convert(features, (example({name: strings(a[i].tobytes()) for name, a in arrays.items()}) for i in range(shape[0])))
        self.assertEqual(data_encodings(path, 0), {"RLE_DICTIONARY"})
        self.assert_columns(path, {name: a.tolist() for name, a in arrays.items()})


class Statistics(PageCase):
    def test_nans_are_counted(self):
        """No reader here knows nan_count by name, but fastparquet shows any field of the footer by its number."""
        features = [{"name": name, "kind": "var_len", "dtype": "float32"} for name in ("some", "none")]
        path = self.convert(features, [example({"some": floats(1, np.nan, -np.nan, *[2] * 99, np.nan), "none": floats(3)})])
        bounds = duck().execute("select stats_max_value from parquet_metadata(?)", [str(path)]).fetchall()
        self.assertEqual(bounds, [(None,), ("3.0",)])
        with path.open("rb") as file:
            chunks = fastparquet.ParquetFile(file).row_groups[0].columns
        self.assertEqual([chunk.meta_data.statistics.contents[9] for chunk in chunks], [3, 0])


class Checksums(PageCase):
    def test_a_flipped_bit_is_noticed(self):
        noise = np.random.default_rng(0).bytes(50_000)
        path = self.convert([{"name": "b", "kind": "fixed_len", "dtype": "bytes"}], [example({"b": strings(noise)})])
        data = bytearray(path.read_bytes())
        data[data.index(noise[2000:2020])] ^= 1
        damaged = self.write("damaged.parquet", data)
        with self.assertRaisesRegex(OSError, "CRC"):
            TABLE_READERS["pyarrow"](damaged)
        with self.assertRaisesRegex(Exception, "CRC"):
            TABLE_READERS["spark"](damaged)


class PageIndex(PageCase):
    """Spark is the reader that uses it."""

    def test_filters_skip_pages_and_find_every_row(self):
        rows = 100_000
        want = {"n": list(range(rows)),
                "x": [None if 30_000 < i < 70_000 else i / 4 - 100 for i in range(rows)],
                "word": [f"w{i // 7:06}" for i in range(rows)],
                "long": ["語" * 21 + f"{i:06}" if i > rows // 2 else f"{i:06}" + "é" * 40 for i in range(rows)],
                "tags": [[i] * (i % 3) for i in range(rows)]}
        features = [{"name": "n", "kind": "fixed_len", "dtype": "int64"},
                    {"name": "x", "kind": "fixed_len", "dtype": "float32", "nullable": True},
                    {"name": "word", "kind": "fixed_len", "dtype": "utf8"}, {"name": "long", "kind": "fixed_len", "dtype": "utf8"},
                    {"name": "tags", "kind": "var_len", "dtype": "int64"}]
        records = [example({"n": ints(n), "word": strings(word), "long": strings(long), "tags": ints(*tags)}
                           | ({} if x is None else {"x": floats(x)}))
                   for n, x, word, long, tags in zip(*want.values(), strict=True)]
        path = self.convert(features, records)
        self.assertEqual(pq.read_metadata(path).num_row_groups, 1)
        table = pa.table(want)
        frame = spark().read.parquet(str(path))
        for column in "n", "x", "word", "long":
            for row, test in (0, operator.eq), (16_384, operator.le), (29_999, operator.eq), (88_888, operator.eq), (99_000, operator.gt):
                with self.subTest(column, row=row):
                    value = want[column][row]
                    found = frame.filter(test(frame[column], value)).toArrow()
                    matches = [v is not None and test(v, value) for v in want[column]]
                    self.assertTrue(found.to_pydict() == table.filter(matches).to_pydict())
        self.assertEqual(frame.filter(frame.x.isNull()).count(), want["x"].count(None))

        one_word = frame.filter(frame.word == want["word"][88_888])
        one_word.collect()
        scan = one_word._jdf.queryExecution().executedPlan().collectLeaves().head()
        self.assertLess(scan.metrics().apply("numOutputRows").value(), rows / 2)
