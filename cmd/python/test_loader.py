"""Batches for training, in numpy and in PyTorch. The order and the shards themselves are tested in Go."""

import itertools
import json
import os
import pickle
import subprocess
import sys
import textwrap

import numpy as np
from support import ROOT, exact
from test_tfarrow import N_SPEC, NOT_N, TIMEOUT_SECONDS, ModuleCase, numbers

import tfarrow
from wire import example, floats, framed, ints, strings


def order(loader):
    return [batch["n"].tolist() for batch in loader]


class WithUnevenFiles(ModuleCase):
    """203 rows in five files, of which one has most and one has one."""

    def setUp(self):
        super().setUp()
        for i, (start, end) in enumerate(itertools.pairwise([0, 150, 153, 154, 193, 203])):
            self.write(f"d/{i}", numbers(*range(start, end)))
        self.data = tfarrow.dataset("d")


class Epochs(WithUnevenFiles):
    def test_the_length_is_that_of_an_iteration(self):
        for shards, drop_last, start in (1, True, 0), (3, True, 0), (3, False, 0), (2, False, 4), (2, True, 1000):
            with self.subTest(shards=shards, drop_last=drop_last, start=start):
                loaders = [self.data.loader(17, shard=(i, shards), drop_last=drop_last, start=start) for i in range(shards)]
                batches = [order(loader) for loader in loaders]
                self.assertEqual([len(loader) for loader in loaders], [len(each) for each in batches])
                rows = [n for each in batches for batch in each for n in batch]
                self.assertEqual(len(rows), len(set(rows)))
                if start == 0:
                    self.assertEqual(len(rows), 203 // shards // 17 * 17 * shards if drop_last else 203)

    def test_the_order_follows_the_arguments(self):
        first = order(self.data.loader(10, seed=-1))
        self.assertEqual(order(pickle.loads(pickle.dumps(self.data.loader(10, seed=-1)))), first)
        for other in {"seed": 0}, {"seed": -1, "epoch": 1}, {"seed": -1, "shuffle_buffer": "1KiB"}:
            self.assertNotEqual(order(self.data.loader(10, **other)), first)
        self.assertEqual(order(tfarrow.dataset("d", shuffle_buffer=1024).loader(10)), order(self.data.loader(10, shuffle_buffer="1KiB")))
        self.assertEqual(sum(order(self.data.loader(10, shuffle=False, seed=3, drop_last=False)), []), list(range(203)))

        resumed = self.data.loader(10, seed=-1, start=7)
        resumed.set_epoch(0)
        self.assertEqual(order(resumed), first[7:])
        resumed.set_epoch(1)
        self.assertEqual(order(resumed), order(self.data.loader(10, seed=-1, epoch=1)))

    def test_one_shard_from_its_start_needs_no_count(self):
        next(iter(self.data.loader(10)))
        self.assertEqual([process.args for process in self.processes if "--print-counted-table" in process.args], [])

    def test_the_order_does_not_depend_on_where_the_data_lies(self):
        os.symlink("d", "x" * 200)
        here, there = (tfarrow.dataset(folder, source_columns=True).loader(10, shuffle_buffer=4096) for folder in ("d", "x" * 200))
        self.assertEqual(order(here), order(there))

    def test_a_shard_warns_of_a_misspelt_key(self):
        spec = {"features": [*N_SPEC["features"], {"name": "lable", "kind": "fixed_len", "dtype": "int64", "default": 0}]}
        order(tfarrow.dataset("d", spec).loader(10, shard=(0, 2)))
        self.assertRegex(self.take_warnings()[0], '"lable".*occurs in no record')

    def test_bad_records(self):
        self.write("d/2", NOT_N * 30)
        with self.assertRaisesRegex(tfarrow.Error, "d/2: record 0"):
            order(tfarrow.dataset("d", N_SPEC).loader(10))
        data = tfarrow.dataset("d", N_SPEC, max_bad_records=30)
        self.assertEqual([len(order(data.loader(10, shard=(i, 2)))) for i in range(2)], [10, 10])
        self.assertIn("d/2: record 0", self.take_warnings()[0])

    def test_what_is_refused(self):
        for arguments, word in [
            ({"batch_size": 0}, "batch_size"), ({"shard": (2, 2)}, "no shard 2 of 2"), ({"start": -1}, "start"), ({"epoch": -1}, "epoch"),
            ({"columns": ["m"]}, "no column 'm'"), ({"fill": {"m": 0}}, "fill names 'm'"), ({"fill": {"n": 0.5}}, "cannot hold"),
            ({"fill": {"n": float("nan")}}, "cannot hold"), ({"fill": {"n": [0]}}, "cannot hold"), ({"fill": {"n": 2**63}}, "cannot hold"),
        ]:
            with self.subTest(arguments):
                self.assertRaisesRegex(tfarrow.Error, word, self.data.loader, **{"batch_size": 1} | arguments)
        self.assertRaisesRegex(TypeError, "fill must be a dict", self.data.loader, 1, fill=0)
        self.assertRaisesRegex(TypeError, "shard must be a pair", self.data.loader, 1, shard=3)


def leaves(value):
    return [leaf for each in value for leaf in leaves(each)] if isinstance(value, list) else [value]


class Arrays(ModuleCase):
    def batch(self, *records, spec=None, fill=None, **flags):
        data = tfarrow.dataset(self.write("in", framed(map(example, records))), spec, **flags)
        (batch,) = data.loader(len(records), shuffle=False, fill=fill)
        for array in batch.values():
            self.assertTrue(array.flags.writeable and array.flags.c_contiguous)
        return batch

    def assert_arrays(self, batch, want):
        self.assertEqual({name: (array.dtype.name, array.tolist()) for name, array in batch.items()}, want)

    def test_shapes_lists_and_text(self):
        batch = self.batch(
            {"grid": strings(bytes(range(4))), "list": ints(5), "s": strings("a"), "words": strings("x", "y"), "ok": ints(1)},
            {"grid": strings(bytes(4)), "list": ints(6, 7), "ok": ints(0)},
            {"grid": strings(bytes(4)), "words": strings("z"), "ok": ints(1)},
            decode={"grid": "uint8[2,2]", "ok": "bool"})
        self.assert_arrays(batch, {
            "grid": ("uint8", [[[0, 1], [2, 3]], [[0, 0], [0, 0]], [[0, 0], [0, 0]]]), "ok": ("bool", [True, False, True]),
            "list": ("int64", [[5, 0], [6, 7], [0, 0]]), "list/mask": ("bool", [[True, False], [True, True], [False, False]]),
            "words": ("object", [["x", "y"], ["", ""], ["z", ""]]), "words/mask": ("bool", [[True, True], [False, False], [True, False]]),
            "s": ("object", ["a", None, None]),
        })

    def test_a_null_number_needs_a_fill(self):
        records = {"pair": floats(1, 2), "list": ints(5), "ok": ints(0), "s": strings("a")}, {"list": ints(6, 7)}
        spec = {"features": [{"name": "pair", "kind": "fixed_len", "dtype": "float32", "shape": [2], "nullable": True},
                             {"name": "list", "kind": "var_len", "dtype": "int64"},
                             {"name": "ok", "kind": "fixed_len", "dtype": "int64", "nullable": True, "as": {"dtype": "bool"}},
                             {"name": "s", "kind": "fixed_len", "dtype": "bytes", "nullable": True}]}
        self.assertRaisesRegex(tfarrow.Error, "'pair' is null.*fill=", self.batch, *records, spec=spec, fill={"ok": 0})
        self.assert_arrays(self.batch(*records, spec=spec, fill={"pair": -1, "list": np.int8(9), "ok": 1, "s": "?"}), {
            "pair": ("float32", [[1, 2], [-1, -1]]), "list": ("int64", [[5, 9], [6, 7]]),
            "list/mask": ("bool", [[True, False], [True, True]]), "ok": ("bool", [False, True]), "s": ("object", [b"a", b"?"]),
        })

    def test_ragged_and_sparse_features_and_pictures(self):
        png = b"\x89PNG\r\n\x1a\n"
        spec = {"features": [{"name": "r", "kind": "ragged", "dtype": "int64", "value_key": "v", "partitions": [{"row_lengths": "l"}]},
                             {"name": "s", "kind": "sparse", "dtype": "int64", "value_key": "v", "index_keys": ["i"], "size": [9]},
                             {"name": "photo", "kind": "fixed_len", "dtype": "bytes", "as": {"encoding": "image"}}]}
        photo = {"photo": strings(png)}
        batch = self.batch({"v": ints(1, 2, 3), "l": ints(1, 2), "i": ints(4, 5, 6)} | photo, photo, spec=spec)
        entries = "bool", [[True] * 3, [False] * 3]
        self.assert_arrays(batch, {
            "r": ("int64", [[[1, 0], [2, 3]], [[0, 0], [0, 0]]]), "r/mask": ("bool", [[[True, False], [True, True]], [[False, False]] * 2]),
            "s/indices": ("int64", [[[4], [5], [6]], [[0]] * 3]), "s/indices/mask": entries,
            "s/values": ("int64", [[1, 2, 3], [0, 0, 0]]), "s/values/mask": entries, "photo": ("object", [png, png]),
        })

    def test_a_fill_is_exact(self):
        fill = {"u": 2**64 - 1, "b": b"x\0"}
        batch = self.batch({"u": ints(1, 2), "b": strings("a", "b")}, {}, decode={"u": "uint64"}, bytes="b", fill=fill)
        self.assertEqual((batch["u"][1].tolist(), batch["b"][1].tolist()), ([2**64 - 1] * 2, [b"x\0"] * 2))

    def test_a_mask_never_hides_a_column(self):
        with self.assertRaisesRegex(tfarrow.Error, "'a/mask'"):
            self.batch({"a": ints(1), "a/mask": ints(1)}, {"a": ints(1, 2), "a/mask": ints(1)})

    def test_no_conformance_case_loses_a_value(self):
        compared = 0
        for spec in sorted((ROOT / "testdata/conformance/cases").glob("*/spec.json")):
            try:
                data = tfarrow.dataset(spec.parent / "input.tfrecord", spec)
                table = data.to_table()
            except tfarrow.Error:
                continue
            # Nulls and structs have tests of their own.
            names = [field.name for field in table.schema if "struct" not in str(field.type)]
            names = [name for name in names if None not in leaves(table[name].to_pylist())]
            batches = list(data.loader(3, names, shuffle=False, drop_last=False))
            for name in names:
                with self.subTest(spec.parent.name, name=name):
                    got = [batch[name][batch.get(f"{name}/mask", ...)].ravel().tolist() for batch in batches]
                    self.assertEqual(exact(leaves(got)), exact(leaves(table[name].to_pylist())))
                    compared += 1
        self.assertGreater(compared, 100)
        self.take_warnings()


class Torch(WithUnevenFiles):
    def start(self, script, **settings):
        prelude = "import copy, json, os, tfarrow, torch\nfrom torch.utils.data import DataLoader\n"
        process = subprocess.Popen([sys.executable, "-W", "ignore", "-c", prelude + textwrap.dedent(script)],
                                   stdout=subprocess.PIPE, env=os.environ | settings)
        self.addCleanup(process.kill)
        return process

    def finish(self, process):
        printed, _ = process.communicate(timeout=TIMEOUT_SECONDS)
        self.assertEqual(process.returncode, 0)
        return json.loads(printed.splitlines()[-1])

    def tearDown(self):
        """torch leaves temporary folders of its own."""

    def test_workers_give_the_loaders_batches(self):
        self.write("bad", numbers(1) + NOT_N)
        got = self.finish(self.start(f"""
            def order(batches):
                return [batch["n"].tolist() for batch in batches]

            rows = copy.deepcopy(tfarrow.dataset("d").to_torch(10, start=2))
            persistent = DataLoader(rows, batch_size=None, num_workers=3, persistent_workers=True)
            got = {{"length": len(persistent), "resumed": order(persistent), "dtype": str(next(iter(rows))["n"].dtype)}}
            rows.set_epoch(1)
            got["next"] = order(persistent)
            got["spawned"] = order(DataLoader(rows, batch_size=None, num_workers=1, multiprocessing_context="spawn"))
            starting = iter(DataLoader(rows, batch_size=None, num_workers=3))
            rows.set_epoch(2)
            got["overtaken"] = order(starting)
            got["few"] = order(DataLoader(tfarrow.dataset("d").to_torch(200), batch_size=None, num_workers=3))
            try:
                order(DataLoader(tfarrow.dataset("bad", {N_SPEC}).to_torch(1), batch_size=None, num_workers=1))
            except tfarrow.Error as error:
                got["error"] = "bad: record 1" in str(error)
            print(json.dumps(got))"""))
        second = order(self.data.loader(10, epoch=1))
        self.assertEqual(got, {"length": 18, "resumed": order(self.data.loader(10))[2:], "dtype": "torch.int64", "next": second,
                               "spawned": second, "overtaken": second, "few": order(self.data.loader(200)), "error": True})

    def test_two_ranks_finish_an_epoch_and_resume_inside_one(self):
        script = """
            # With a file for the ranks to meet in, nothing listens on any address but 127.0.0.1.
            torch.distributed.init_process_group("gloo", f"file://{os.getcwd()}/ranks", world_size=2, rank=int(os.environ["RANK"]))
            data = tfarrow.dataset("d")

            def train(weight, epoch, start=0, stop=None):
                seen = []
                for batch in DataLoader(data.to_torch(10, epoch=epoch, start=start), batch_size=None, num_workers=2):
                    if len(seen) == stop:
                        break
                    step = batch["n"].sum()
                    torch.distributed.all_reduce(step)  # this would hang if the other rank had fewer batches
                    weight = weight * 31 % 1000003 + int(step)
                    seen.append(batch["n"].tolist())
                return weight, seen

            whole = train(0, epoch=1)
            weight, before = train(0, epoch=1, stop=3)
            weight, after = train(weight, epoch=1, start=3)
            torch.distributed.destroy_process_group()
            print(json.dumps([whole, [weight, before + after]]))"""
        loopback = "lo0" if sys.platform == "darwin" else "lo"
        ranks = [self.start(script, RANK=str(rank), GLOO_SOCKET_IFNAME=loopback) for rank in range(2)]
        weights = set()
        for rank, (whole, resumed) in enumerate(map(self.finish, ranks)):
            self.assertEqual(resumed, whole)
            self.assertEqual(whole[1], order(self.data.loader(10, epoch=1, shard=(rank, 2))))
            weights.add(whole[0])
        self.assertEqual(len(weights), 1)

    def test_only_to_torch_imports_torch(self):
        script = "import sys, tfarrow; list(tfarrow.dataset('d').loader(10)); sys.exit(bool({'torch', 'polars'} & sys.modules.keys()))"
        subprocess.run([sys.executable, "-c", script], check=True)
