"""Writes the TensorFlow Datasets cases, with TFDS itself as writer and reader. Needs `tensorflow-python.sh tfds`.

    python make_tfds_cases.py DIR                       the named cases
    python make_tfds_cases.py DIR --from DATASET SPLIT  a case from an existing dataset folder

No dataset builder is used, since a builder looks for its dataset on the network.
"""

import argparse
import json
import logging
import os
import pathlib
import shutil

os.environ |= {"TF_CPP_MIN_LOG_LEVEL": "3", "PROTOCOL_BUFFERS_PYTHON_IMPLEMENTATION": "python"}

from google.protobuf import descriptor, json_format  # noqa: E402

# The generated code in TFDS 4.8 is older than the way in which protobuf now marks a map.
descriptor.Descriptor._is_map_entry = property(
    lambda d: set(d.fields_by_name) == {"key", "value"} and d.name.endswith("Entry"), lambda d, _: None
)

import numpy as np  # noqa: E402
import pyarrow as pa  # noqa: E402
import tensorflow as tf  # noqa: E402
import tensorflow_datasets as tfds  # noqa: E402
from tensorflow_datasets.core.proto import feature_pb2  # noqa: E402

from typed import IMAGE, value_type  # noqa: E402

logging.disable(logging.WARNING)
F = tfds.features
OUT = pathlib.Path()


def mapped(feature, path=""):
    """The feature with its pictures left encoded, and the Arrow type of each leaf."""
    if isinstance(feature, F.Video):
        return F.Sequence(tf.string, length=feature.shape[0]), {path: pa.list_(IMAGE, feature.shape[0] or -1)}
    if isinstance(feature, F.Sequence):
        inner, leaves = mapped(feature.feature, path)
        length = feature._length
        return (
            F.Dataset(inner) if isinstance(feature, F.Dataset) else F.Sequence(inner, length=length),
            {name: pa.list_(t, length or -1) for name, t in leaves.items()},
        )
    if isinstance(feature, F.FeaturesDict):
        parts = {key: mapped(child, f"{path}/{key}".lstrip("/")) for key, child in feature.items()}
        return F.FeaturesDict({key: p[0] for key, p in parts.items()}), {k: t for p in parts.values() for k, t in p[1].items()}
    if isinstance(feature, F.Image) and feature.tf_dtype != tf.float32:
        return F.Tensor(shape=(), dtype=tf.string), {path: IMAGE}
    if isinstance(feature, F.Text):
        return feature, {path: pa.string()}
    dtype = {"string": "bytes"}.get(feature.tf_dtype.name, feature.tf_dtype.name)
    return feature, {path: value_type({"dtype": dtype, "shape": [n or -1 for n in feature.shape]})}


def columns(value, path=""):
    if isinstance(value, tf.data.Dataset):
        steps = [columns(step, path) for step in value]
        return {name: [step[name] for step in steps] for name in columns(value.element_spec, path)}
    if isinstance(value, dict):
        return {k: v for key, child in value.items() for k, v in columns(child, f"{path}/{key}".lstrip("/")).items()}
    if isinstance(value, tf.TypeSpec):
        return {path: None}
    return {path: value.to_list() if isinstance(value, tf.RaggedTensor) else np.asarray(value.numpy(), object).tolist()}


def cell(value, t):
    if t == IMAGE:
        return {"bytes": value, "path": None}
    if pa.types.is_nested(t):
        return [cell(v, t.value_type) for v in value]
    return float(value) if pa.types.is_floating(t) else value


def expected(dataset, split):
    described = json.loads((dataset / "features.json").read_text())
    if "type" in described:
        features = F.FeatureConnector.from_json(described)
    else:
        features = F.FeatureConnector.from_proto(json_format.ParseDict(described, feature_pb2.Feature(), ignore_unknown_fields=True))
    features, leaves = mapped(features)
    records = tf.data.TFRecordDataset(sorted(map(str, dataset.glob(f"*-{split}.tfrecord-*"))))
    rows = [columns(features.deserialize_example(record)) for record in records]
    return pa.table({name: pa.array([cell(row[name], t) for row in rows], t) for name, t in sorted(leaves.items())})


def finish(folder, about, split, error=None):
    info = {"about": about, "spec": None, "input": "dataset", "args": ["--tfds", *["--split", split] * bool(split)]}
    if error:
        info["error"] = error
    else:
        table = expected(folder / "dataset", split or "train")
        with pa.ipc.new_file(folder / "expected.arrow", table.schema) as writer:
            writer.write_table(table)
    (folder / "case.json").write_text(json.dumps(info) + "\n")


def case(name, about, features, make, *, shards=None, split=None, change=None, error=None):
    """`make` gives example i; `shards` is each split's records per shard; `change` edits the written folder."""
    features, dataset = F.FeaturesDict(features), OUT / f"tfds-{name}" / "dataset"
    dataset.mkdir(parents=True)
    features.save_config(str(dataset))
    shards, numbers = shards or {"train": [3]}, iter(range(10**6))
    for split_name, lengths in shards.items():
        for i, length in enumerate(lengths):
            with tf.io.TFRecordWriter(str(dataset / f"toy-{split_name}.tfrecord-{i:05}-of-{len(lengths):05}")) as writer:
                for _ in range(length):
                    writer.write(features.serialize_example(make(next(numbers))))
    info = {
        "name": "toy",
        "version": "1.0.0",
        "fileFormat": "tfrecord",
        "splits": [{"name": s, "shardLengths": list(map(str, lengths))} for s, lengths in shards.items()],
    }
    (dataset / "dataset_info.json").write_text(json.dumps(info, indent=2) + "\n")
    (dataset / "LICENSE").write_text("Made for this test.\n")
    if change:
        change(dataset)
    finish(dataset.parent, about, split, error)


def named_cases():
    rng = np.random.default_rng(0)

    def picture():
        return rng.integers(0, 255, (4, 4, 3), np.uint8)

    labelled = {"image": F.Image(shape=(4, 4, 3)), "label": F.ClassLabel(names=["heron", "wren", "swift"]), "note": F.Text()}

    def bird(i):
        return {"image": picture(), "label": i % 3, "note": f"vogel nº {i}"}

    splits = {"train": [2, 3], "test": [2]}
    case("classification", "One split of several, from shards.", labelled, bird, shards=splits, split="train")
    case(
        "splits-never-mix",
        "Several splits do not go into one file.",
        labelled,
        bird,
        shards=splits,
        error={"status": 2, "mentions": ["--split", "train", "test"]},
    )
    case(
        "missing-shard",
        "dataset_info.json says which shards there are.",
        labelled,
        bird,
        shards=splits,
        split="train",
        change=lambda d: (d / "toy-train.tfrecord-00001-of-00002").unlink(),
        error={"mentions": ["00001-of-00002"]},
    )
    case(
        "short-shard",
        "It also says how many records each holds.",
        labelled,
        bird,
        shards=splits,
        split="train",
        change=lambda d: shutil.copy(d / "toy-train.tfrecord-00000-of-00002", d / "toy-train.tfrecord-00001-of-00002"),
        error={"mentions": ["00001-of-00002", "3", "2"]},
    )
    scalars = "bool", "int8", "uint8", "int32", "uint32", "int64", "float32", "float64"
    case(
        "tensors",
        "Declared dtypes and shapes come back.",
        {t: tf.as_dtype(t) for t in scalars}
        | {
            "matrix": F.Tensor(shape=(2, 3), dtype=tf.int16),
            "points": F.Tensor(shape=(None, 2), dtype=tf.float32),
            "channels": F.Tensor(shape=(2, None), dtype=tf.int32),
            "words": F.Tensor(shape=(None,), dtype=tf.string),
            "sound": F.Audio(),
            "meta": {"place": {"x": F.Scalar(tf.float32)}},
        },
        lambda i: (
            {t: np.dtype(t).type(i % 2 if t == "bool" else i + 0.5) for t in scalars}
            | {
                "matrix": np.arange(i, i + 6, dtype=np.int16).reshape(2, 3),
                "points": rng.random((i, 2), np.float32),
                "channels": np.arange(2 * i, dtype=np.int32).reshape(2, i),
                "words": np.array([b"w"] * i, object),
                "sound": np.arange(i + 1),
                "meta": {"place": {"x": i}},
            }
        ),
    )
    case(
        "encoded-tensors",
        "Tensors stored as bytes, with one free dimension or a stored shape.",
        {
            "raw": F.Tensor(shape=(2, 2), dtype=tf.float64, encoding="bytes"),
            "half": F.Tensor(shape=(2,), dtype=tf.float16, encoding="zlib"),
            "rows": F.Tensor(shape=(None, 2), dtype=tf.uint16, encoding="zlib"),
            "any": F.Tensor(shape=(None, None), dtype=tf.bool, encoding="zlib"),
        },
        lambda i: {
            "raw": rng.random((2, 2)),
            "half": rng.random(2).astype(np.float16),
            "rows": np.full((i, 2), 60000, np.uint16),
            "any": rng.random((i + 1, 3 - i)) < 0.5,
        },
    )
    case(
        "detection",
        "A sequence of dicts is a list per leaf.",
        {
            "objects": F.Sequence({"bbox": F.BBoxFeature(), "label": F.ClassLabel(names=["a", "b"]), "crowd": tf.bool}),
            "corners": F.Sequence(tf.int32, length=4),
        },
        lambda i: {
            "objects": [{"bbox": F.BBox(0.0, 0.25, 0.5, 1.0), "label": n % 2, "crowd": n > 0} for n in range(i)],
            "corners": [i] * 4,
        },
    )
    case(
        "nested-sequences",
        "Sequences of sequences are nested lists.",
        {"pages": F.Sequence({"lines": F.Sequence({"words": F.Sequence(F.Text()), "box": F.Tensor(shape=(2,), dtype=tf.int32)})})},
        lambda i: {"pages": [{"lines": [{"words": ["w"] * (n + p), "box": [p, n]} for n in range(p + 1)]} for p in range(i)]},
    )
    case(
        "episodes",
        "Reinforcement learning episodes: a nested dataset of steps.",
        {
            "episode_id": tf.int32,
            "steps": F.Dataset(
                {
                    "action": F.Tensor(shape=(3,), dtype=tf.float32),
                    "is_last": tf.bool,
                    "instruction": F.Text(),
                    "observation": {
                        "camera": F.Image(shape=(4, 4, 3), encoding_format="jpeg"),
                        "depth": F.Tensor(shape=(None, None), dtype=tf.uint8, encoding="zlib"),
                    },
                }
            ),
        },
        lambda i: {
            "episode_id": i,
            "steps": [
                {
                    "action": rng.random(3, np.float32),
                    "is_last": n == i + 1,
                    "instruction": "lift the cup",
                    "observation": {"camera": picture(), "depth": np.full((n + 1, 2), n, np.uint8)},
                }
                for n in range(i + 2)
            ],
        },
    )
    case(
        "video-and-translation",
        "Frames are pictures; a translation is a text per language.",
        {"clip": F.Video(shape=(None, 4, 4, 3)), "pair": F.Translation(["nl", "en"]), "many": F.TranslationVariableLanguages(["fr", "nl"])},
        lambda i: {
            "clip": [picture() for _ in range(i + 1)],
            "pair": {"nl": "reiger", "en": "heron"},
            "many": {"fr": ["a", "b"], "nl": "c"},
        },
    )

    case(
        "float-image",
        "A picture of floats is stored as the bytes of RGBA pixels.",
        {"depth": F.Image(shape=(2, 3, 1), dtype=tf.float32), "any": F.Image(shape=(None, None, 1), dtype=tf.float32)},
        lambda i: {"depth": np.arange(i, i + 6, dtype=np.float32).reshape(2, 3, 1) / 7, "any": np.full((i + 1, 2, 1), 1e-40, np.float32)},
    )

    def old_form(dataset):
        def of(kind, **content):
            return {"type": f"tensorflow_datasets.core.features.{kind}", "content": content}

        (dataset / "features.json").write_text(
            json.dumps(
                of(
                    "features_dict.FeaturesDict",
                    image=of("image_feature.Image", shape=[4, 4, 3], dtype="uint8", encoding_format="png"),
                    label=of("class_label_feature.ClassLabel", num_classes=3),
                    note=of("text_feature.Text"),
                    marks=of("sequence_feature.Sequence", length=None, feature=of("feature.Tensor", shape=[2], dtype="int32")),
                ),
                indent=1,
            )
        )

    case(
        "old-json",
        "features.json as TFDS wrote it before version 4.5.",
        labelled | {"marks": F.Sequence(F.Tensor(shape=(2,), dtype=tf.int32))},
        lambda i: bird(i) | {"marks": [[i, 1]] * i},
        change=old_form,
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("dir", type=pathlib.Path)
    parser.add_argument("--from", dest="source", nargs=2, metavar=("DATASET", "SPLIT"))
    options = parser.parse_args()
    OUT = options.dir
    if options.source:
        shutil.copytree(options.source[0], OUT / "dataset")
        finish(OUT, "An existing dataset.", options.source[1])
    else:
        named_cases()
