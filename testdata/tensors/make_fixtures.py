"""Writes fixtures.jsonl: batches of records, and the tensors that TensorFlow parses them into.

python make_fixtures.py
"""

import base64
import json
import pathlib
import sys
from collections.abc import Iterator
from typing import Any

HERE = pathlib.Path(__file__).resolve().parent
sys.path.insert(0, str(HERE.parent / "conformance"))

import oracle  # noqa: E402
from make_cases import Random, blocks, fixed, ragged, sparse, var  # noqa: E402
from oracle import tf  # noqa: E402
from wire import NO_KIND, example, floats, ints, sequence_example, strings  # noqa: E402

Json = dict[str, Any]


def flat(tensor: Any) -> list[str]:
    """Values as text that compares exactly: bytes and floats in hex."""
    values = tensor.numpy().reshape(-1)
    if tensor.dtype == tf.float32:
        return [f"{bits:08x}" for bits in values.view("<u4")]
    return [value.hex() if isinstance(value, bytes) else str(value) for value in values]


def describe(tensor: Any, lengths: Any) -> Json:
    if isinstance(tensor, tf.SparseTensor):
        return {"view": "sparse", "values": flat(tensor.values), "shape": tensor.dense_shape.numpy().tolist(),
                "indices": tensor.indices.numpy().reshape(-1).tolist()}
    if isinstance(tensor, tf.RaggedTensor):
        return {"view": f"ragged {tensor.row_splits.dtype.name}", "values": flat(tensor.flat_values),
                "shape": tensor.flat_values.shape.as_list()[1:],
                "splits": [splits.numpy().tolist() for splits in tensor.nested_row_splits]}
    described = {"view": "dense", "values": flat(tensor), "shape": tensor.shape.as_list()}
    return described if lengths is None else described | {"lengths": lengths.numpy().tolist()}


def tf_feature(f: Json) -> Any:
    feature = oracle.tf_feature(f)
    return feature._replace(default_value=f["default"]) if f["kind"] == "fixed_len_sequence" and "default" in f else feature


def parse(spec: Json, records: list[bytes]) -> Json:
    features = {f["name"]: tf_feature(f) for f in spec["features"]}
    if "feature_lists" not in spec:
        return {name: describe(t, None) for name, t in tf.io.parse_example(records, features).items()}
    lists = {f["name"]: tf_feature(f) for f in spec["feature_lists"]}
    context, steps, lengths = tf.io.parse_sequence_example(records, features, lists)
    return {name: describe(t, lengths.get(name)) for name, t in (context | steps).items()}


def batches() -> Iterator[tuple[str, Json, list[bytes]]]:
    uniform = [{"uniform_row_length": 2}, {"row_lengths": "n"}, {"uniform_row_length": 2}]
    full = {"xy": floats(1, 2, 3, 4), "w": strings("a", "b"), "v": ints(*range(6)), "n": ints(1, 2),
            "row": ints(3, 1), "col": ints(0, 8), "cell": strings("p", "q")}
    yield "padding and ranks", {"features": [
        blocks("xy", "float32", shape=[2], allow_missing=True, default=-1.5),
        blocks("w", "bytes", allow_missing=True, default="?"), fixed("d", shape=[2], default=[7, 8]),
        ragged("u", value_key="v", partitions=uniform),
        sparse("grid", "bytes", index_keys=["row", "col"], value_key="cell", size=[4, 9]), var("never"),
    ]}, [example(r) for r in (full, {}, full | {"xy": floats(5, 6)}, {"xy": NO_KIND}, full)]
    steps = {"s": [ints(1, 2), NO_KIND, ints()], "r": [NO_KIND, ints(3, 4)], "t": [floats(1)]}
    no_steps: Json = {"s": [], "t": []}
    yield "empty steps", {"format": "sequence_example", "features": [], "feature_lists": [
        var("s"), ragged("r", partitions=[{"uniform_row_length": 2}]), blocks("t", "float32", allow_missing=True),
    ]}, [sequence_example({}, lists) for lists in (steps, {}, steps, no_steps, steps)]

    r = Random(3)
    kinds = ["fixed_len", "var_len", "ragged"]
    for i in range(6):
        context = [r.feature(f"c{n}", [*kinds, "fixed_len_sequence", "sparse"]) for n in range(6)]
        yield f"example {i}", {"features": context}, [example(r.features(context)) for _ in range(5)]
        context = [r.feature(f"c{n}", kinds) for n in range(2)]
        listed = [r.feature(f"s{n}", ["fixed_len_sequence", "var_len", "ragged"]) for n in range(4)]
        yield (f"sequence {i}", {"format": "sequence_example", "features": context, "feature_lists": listed},
               [sequence_example(r.features(context), r.lists(listed)) for _ in range(5)])


if __name__ == "__main__":
    with open(HERE / "fixtures.jsonl", "w") as out:
        for name, spec, records in batches():
            slices = [{"from": a, "to": b, "tensors": parse(spec, records[a:b])} for a, b in ((0, 5), (1, 4), (3, 4))]
            fixture = {"name": name, "tensorflow": tf.__version__, "spec": spec, "slices": slices,
                       "records": [base64.b64encode(record).decode() for record in records]}
            print(json.dumps(fixture, separators=(",", ":")), file=out)
