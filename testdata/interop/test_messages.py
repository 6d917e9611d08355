"""Every reader gives protobuf's own values for the nested columns and the maps of messages."""

import json
import random

import polars as pl
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
from pyspark.sql import Row
from support import ROOT, Case, duck, exact, run, spark

import tfarrow
import tfarrow_spark
from wire import field, framed, varint

CASES = ROOT / "testdata/conformance/cases"


def plain(value, kind):
    """Returns a value of any reader as lists, with the entries of each map in order."""
    if value is None or not pa.types.is_nested(kind):
        return exact(value)
    parts = list(value.values()) if isinstance(value, dict) else list(value)
    if pa.types.is_struct(kind):
        return [plain(part, child.type) for part, child in zip(parts, kind, strict=True)]
    if pa.types.is_map(kind):
        entries = value.items() if isinstance(value, dict) else value
        return sorted(plain(entry, pa.struct([kind.key_field, kind.item_field])) for entry in entries)
    return [plain(part, kind.value_type) for part in parts]


class Messages(Case):
    @classmethod
    def setUpClass(cls):
        tfarrow_spark.register(spark())

    def test_every_case_in_every_reader(self):
        compared = 0
        for folder in sorted(CASES.glob("message-*")):
            info = json.loads((folder / "case.json").read_text())
            if "error" in info or info["args"]:
                continue
            want = pa.ipc.open_file(folder / "expected.arrow").read_all()
            source, spec = self.write("in", (folder / "input.tfrecord").read_bytes() * 5), f"{folder}/{info['spec']}"
            path = self.dir / f"{folder.name}.parquet"
            run("tf2parquet", source, "--spec", spec, "--row-group-size", "900", "-o", path)
            data = tfarrow.dataset(source, spec)
            readers = {
                "pyarrow": lambda: pq.read_table(path).to_pylist(), "duckdb": lambda: duck().read_parquet(str(path)).fetchall(),
                "polars": lambda: pl.read_parquet(path).rows(), "spark": lambda: spark().read.parquet(str(path)).collect(),
                "duckdb in place": lambda: duck().from_arrow(data).fetchall(), "polars in place": lambda: data.to_polars().collect().rows(),
            }
            if folder.name.endswith(("-0", "-1", "wire")):  # each takes Spark some seconds
                readers["spark in place"] = lambda: spark().read.format("tfarrow").option("spec", spec).load(str(source)).collect()
            kind = pa.struct(want.schema)
            for name, read in readers.items():
                with self.subTest(folder.name, reader=name):
                    self.assertEqual([plain(row, kind) for row in read()], [plain(row, kind) for row in want.to_pylist()] * 5)
            compared += 1
        self.assertGreater(compared, 10)

    def write_trips(self):
        self.write("protos/at.proto", b'syntax = "proto3"; message At { optional uint32 x = 1; string place = 2; }')
        spec = self.write("trip.proto", b'syntax = "proto3"; import "at.proto";'
                                        b"message Trip { int32 id = 1; At at = 2; map<string, At> by = 3; }")

        def first_field(number):
            return b"\x08" + varint(number)

        generator = random.Random(22)
        xs = [generator.choice([None, i, 2**32 - 1 - i]) for i in range(600)]
        records = [first_field(i) + (b"" if x is None else field(2, first_field(x))) + field(3, field(1, b"k") + field(2, first_field(i)))
                   for i, x in enumerate(xs)]
        return self.write("trips", framed(records)), spec, xs

    def test_filters_on_nested_fields(self):
        source, spec, xs = self.write_trips()
        path = self.dir / "trips.parquet"
        tfarrow.convert(source, path, spec=spec, proto_path=self.dir / "protos", row_group_size=2000)
        self.assertGreater(pq.read_metadata(path).num_row_groups, 5)
        data = tfarrow.dataset(source, spec, proto_path=[self.dir / "protos"])
        connection = duck()
        connection.register("data", data)
        in_place = spark().read.format("tfarrow").options(spec=str(spec), proto_path=f"{self.dir}/protos").load(str(source))
        frames = in_place, spark().read.parquet(str(path))
        for least in 500, 2**31, 2**32 - 100:
            want = [i for i, x in enumerate(xs) if x is not None and x >= least]
            condition = pc.field("at", "x") >= pa.scalar(least, pa.uint32())
            got = [
                *([i for (i,) in connection.sql(f'SELECT id FROM {table} WHERE "at".x >= {least} ORDER BY id').fetchall()]
                  for table in ("data", f"'{path}'")),
                *(each.filter(pl.col("at").struct["x"] >= least).collect()["id"].to_list()
                  for each in (data.to_polars(), pl.scan_parquet(path))),
                *(table["id"].to_pylist() for table in (data.to_table(["id"], condition), pq.read_table(path, filters=condition))),
                *(sorted(row.id for row in frame.where(f"at.x >= {least}").select("id").collect()) for frame in frames),
            ]
            self.assertEqual(got, [want] * 8)
        self.assertEqual(connection.sql(f"""SELECT id FROM '{path}' WHERE "by"['k'].x = 77""").fetchall(), [(77,)])
        self.assertEqual([frame.where("by['k'].x = 77").select("id").collect() for frame in frames], [[Row(id=77)]] * 2)

    def test_shuffled_batches_of_picked_paths(self):
        source, spec, xs = self.write_trips()
        data = tfarrow.dataset(source, spec, proto_path=self.dir / "protos", columns=["id", "at.x", "by.value.x"])
        self.assertEqual(data.head(1, ["at"]).schema.field("at").type.names, ["x"])
        for batch in data.loader(50, fill={"at/x": 0}):
            self.assertEqual(batch["at/x"].tolist(), [xs[i] or 0 for i in batch["id"]])
            self.assertEqual(batch["by/value/x"].tolist(), batch["id"][:, None].tolist())
            self.assertEqual(batch["by/key"].tolist(), [["k"]] * 50)
