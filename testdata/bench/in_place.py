"""Times tfarrow.dataset: an epoch of shuffled batches beside tf.data, and DuckDB queries beside tf2arrow alone.

    python in_place.py BIN_DIR [--runs 7] [--data DIR]

Figures are medians of alternating runs, after one that warms up.
"""

import argparse
import json
import os
import pathlib
import subprocess
import sys
from collections.abc import Iterable

os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
sys.path.insert(0, str(pathlib.Path(__file__).resolve().parents[2] / "cmd/python"))

import duckdb
import tensorflow as tf

import datasets
import tfarrow

BATCH_ROWS = 256
# Each query, and the columns that it reads.
QUERIES = {
    'SELECT label, avg("int-feature-0") FROM data GROUP BY ALL': "label,int-feature-0",
    'SELECT "categorical-feature-1", avg(label) FROM data WHERE "int-feature-0" > 1 GROUP BY ALL':
        "label,int-feature-0,categorical-feature-1",
    "SELECT max(COLUMNS(*)) FROM data": "*",
}


def peer_batches(files: list[str], features: list[dict]) -> tf.data.Dataset:
    parsers = {
        each["name"]: tf.io.RaggedFeature(each["dtype"]) if each["kind"] == "var_len"
        else tf.io.FixedLenFeature(each.get("shape", []), each["dtype"], each.get("default"))
        for each in features
    }

    def parse(records: tf.Tensor) -> dict[str, tf.Tensor]:
        parsed = tf.io.parse_example(records, parsers)
        return {name: value.to_tensor() if isinstance(value, tf.RaggedTensor) else value for name, value in parsed.items()}

    records = tf.data.TFRecordDataset(files, buffer_size=1 << 20).shuffle(100_000)
    return records.batch(BATCH_ROWS, drop_remainder=True).map(parse, num_parallel_calls=tf.data.AUTOTUNE).prefetch(8)


def time_loader(folder: pathlib.Path, runs: int) -> None:
    files = sorted(map(str, folder.glob("*.tfrecord")))
    numeric = [each for each in json.loads((folder / "spec.json").read_text())["features"] if each["dtype"] != "bytes"]
    ours = tfarrow.dataset(files, folder / "spec.json").loader(BATCH_ROWS, [each["name"] for each in numeric])
    theirs = peer_batches(files, numeric)
    counts = set()

    def count(batches: Iterable[object]) -> None:
        counts.add(sum(1 for _ in batches))

    took, peer_took = datasets.medians(runs, lambda: count(ours), lambda: count(theirs.as_numpy_iterator()))
    assert len(counts) == 1, f"the numbers of batches differ: {counts}"
    print(f"| {folder.name} | {took:.2f} | {peer_took:.2f} | {peer_took / took:.1f} |")


def time_queries(folder: pathlib.Path, runs: int) -> None:
    files = sorted(map(str, folder.glob("*.tfrecord")))
    connection = duckdb.connect(config={"autoinstall_known_extensions": False})
    connection.register("data", tfarrow.dataset(files, folder / "spec.json"))
    for query, columns in QUERIES.items():
        command = ["tf2arrow", "-q", f"--spec={folder}/spec.json", f"--columns={columns}", *files, "-o", os.devnull]
        took, alone = datasets.medians(runs, lambda: connection.sql(query).fetchall(), lambda: subprocess.run(command, check=True))
        print(f"| `{query}` | {took:.2f} | {alone:.2f} | {took / alone:.2f} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("bin", type=pathlib.Path)
    parser.add_argument("--runs", type=int, default=7)
    parser.add_argument("--data", type=pathlib.Path, default=pathlib.Path.home() / ".cache/tfarrow/bench")
    args = parser.parse_args()
    os.environ["PATH"] = f"{args.bin.resolve()}{os.pathsep}{os.environ['PATH']}"
    time_queries(datasets.ensure("tabular", args.data), args.runs)
    for name in "tabular", "embeddings":
        time_loader(datasets.ensure(name, args.data), args.runs)


if __name__ == "__main__":
    main()
