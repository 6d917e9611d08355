"""Specs as TensorFlow's feature objects."""

import collections
import json
import subprocess
import types

import numpy as np
from support import BIN
from test_tfarrow import ModuleCase, numbers

import tfarrow

try:
    import tensorflow as tf
except ImportError:
    # These have the class names, the fields and the defaults of TensorFlow 2.19's.
    def named(name, fields, *defaults):
        return collections.namedtuple(name, fields, defaults=defaults)

    tf = types.SimpleNamespace(**{name: types.SimpleNamespace(name=name) for name in ("int32", "int64", "float32", "string")})
    tf.constant = lambda value: types.SimpleNamespace(numpy=lambda: np.array(value, np.float32)[()])
    tf.TensorShape = tuple
    tf.io = types.SimpleNamespace(
        FixedLenFeature=named("FixedLenFeature", "shape dtype default_value", None),
        VarLenFeature=named("VarLenFeature", "dtype"),
        FixedLenSequenceFeature=named("FixedLenSequenceFeature", "shape dtype allow_missing default_value", False, None),
        SparseFeature=named("SparseFeature", "index_key value_key dtype size already_sorted", False),
        RaggedFeature=named("RaggedFeature", "dtype value_key partitions row_splits_dtype validate", None, (), tf.int32, False),
    )
    for name in "RowSplits", "RowLengths", "RowStarts", "RowLimits", "ValueRowIds", "UniformRowLength":
        setattr(tf.io.RaggedFeature, name, named(name, "length" if name == "UniformRowLength" else "key"))

FEATURES = """
R = tf.io.RaggedFeature
features = {
    "plain": tf.io.FixedLenFeature([], tf.int64),
    "format": tf.io.FixedLenFeature((2, 1), tf.string, default_value=[[b"\\xff"], ["é"]]),
    "features": tf.io.FixedLenFeature(tf.TensorShape([2]), tf.float32, tf.constant([0.1, float("nan")])),
    "bare": tf.io.FixedLenFeature(3, np.int64, np.array([1, 2, 2**62 + 1])),
    "zero": tf.io.FixedLenFeature([], tf.float32, -0.0),
    "truth": tf.io.FixedLenFeature([2], tf.int64, [True, False]),
    "empty": tf.io.FixedLenFeature([], tf.string, ""),
    "list": tf.io.VarLenFeature(tf.string),
    "rows": tf.io.FixedLenSequenceFeature([2], tf.float32, allow_missing=True, default_value=1.5),
    "ragged": R(tf.int64),
    "deep": R(tf.float32, "v", [R.RowSplits("a"), R.RowLengths("b"), R.RowStarts("c"), R.RowLimits("d"), R.ValueRowIds("e"),
                                R.UniformRowLength(2)], tf.int64, True),
    "sparse": tf.io.SparseFeature("i", "x", tf.float32, 10),
    "matrix": tf.io.SparseFeature(["i", "j"], "y", tf.int64, [3, 4], already_sorted=True),
}
"""
STEPS = '{"plain": tf.io.FixedLenSequenceFeature([], tf.int64), "tags": tf.io.VarLenFeature(tf.int64), "words": R(tf.string)}'


class Objects(ModuleCase):
    def test_they_give_the_spec_that_their_source_does(self):
        self.write("empty", b"")
        for code, spec, record_format in [
            ("", "features", None),
            (f"context_features = features\nsequence_features = {STEPS}", "context_features, sequence_features", None),
            (f"context_features = {{}}\nsequence_features = {STEPS}", "None, sequence_features", None),
            ("context_feature_spec = {}\nexample_feature_spec = features", "context_feature_spec, example_feature_spec", "ranking_elwc"),
        ]:
            with self.subTest(spec):
                self.write("spec.py", f"import numpy as np\nimport tensorflow as tf\n{FEATURES}{code}".encode())
                flags = [f"--format={record_format}"] if record_format else []
                printed = subprocess.run([BIN / "tf2arrow", "--spec=spec.py", "--print-spec", *flags], capture_output=True, check=True)
                names = {"tf": tf, "np": np}
                exec(FEATURES + code, names)
                data = tfarrow.dataset("empty", eval(spec, names), format=record_format)
                self.assertEqual(json.dumps(data.spec), json.dumps(json.loads(printed.stdout)))
        self.take_warnings()

    def test_every_function_takes_them(self):
        class Mine(tf.io.FixedLenFeature):
            pass

        self.write("a", numbers(7))
        spec = {"n": Mine([1], tf.int64)}
        self.assertEqual(tfarrow.read("a", spec).read_all().to_pylist(), [{"n": [7]}])
        self.assertEqual(tfarrow.convert("a", "a.parquet", spec=spec)["rows"], 1)

    def test_a_mistake_names_its_feature(self):
        self.write("a", numbers(7))
        good = tf.io.VarLenFeature(tf.int64)
        with self.assertRaisesRegex(TypeError, "'odd' must be one of tf.io's"):
            tfarrow.read("a", {"n": good, "odd": "int64"})
        with self.assertRaisesRegex(tfarrow.Error, '^tf2arrow: invalid spec: feature "odd".*int32'):
            tfarrow.read("a", {"n": good, "odd": tf.io.VarLenFeature(tf.int32)})
        with self.assertRaisesRegex(TypeError, "a pair"):
            tfarrow.read("a", [good])
