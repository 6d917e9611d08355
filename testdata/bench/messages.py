"""Times nested protobuf records to Arrow and Parquet, beside protobuf's C parser, which only parses them, on one core.

    python messages.py BIN_DIR [--runs 5] [--data DIR]

Figures are medians of alternating runs, after one that warms up. Needs GNU time for peak memory.
"""

import argparse
import os
import pathlib
import subprocess
import tempfile
from collections.abc import Callable

os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")

import numpy as np
import pyarrow.parquet as pq
import tensorflow as tf

from datasets import medians  # which also puts the next module on the path
from make_message_cases import compiled

SCHEMA = """syntax = "proto2";
message Scene { optional string id = 1; repeated Track tracks = 2; }
message Track { enum Kind { CAR = 1; BIKE = 2; } optional int32 id = 1; optional Kind kind = 2; repeated State states = 3; }
message State { optional double x = 1; optional double y = 2; optional float heading = 3; optional float speed = 4;
                optional bool valid = 5; }
message Click { optional int64 time = 1; optional string page = 2; map<string, float> scores = 3;
                repeated int32 shown = 4 [packed = true]; }
"""
COPIES = 10


def scene(rng: np.random.Generator) -> dict:
    def state() -> dict:
        if rng.random() >= 0.8:
            return {}
        return {"x": rng.normal(), "y": rng.normal(), "heading": rng.random(), "speed": rng.random(), "valid": True}

    return {"id": rng.bytes(8).hex(), "tracks": [{"id": i, "kind": 1 + i % 2, "states": [state() for _ in range(90)]} for i in range(40)]}


def click(rng: np.random.Generator) -> dict:
    scores = {f"model-{i}": rng.random() for i in range(rng.integers(5))}
    return {"time": rng.integers(2**40), "page": f"/item/{rng.integers(5000)}", "scores": scores, "shown": rng.integers(10**5, size=12)}


def measure(name: str, make: Callable[[np.random.Generator], dict], distinct: int, args: argparse.Namespace) -> None:
    message = compiled(args.data, "messages.proto", name)
    rng = np.random.default_rng(0)
    records = [message(**make(rng)).SerializeToString() for _ in range(distinct)] * COPIES
    source = args.data / f"{name}.tfrecord"
    with tf.io.TFRecordWriter(str(source)) as writer:
        for record in records:
            writer.write(record)

    def parse() -> None:
        for record in records:
            message.FromString(record)

    with tempfile.TemporaryDirectory(dir="/dev/shm") as scratch:
        peaks = {}

        def convert(kind: str) -> None:
            command = [args.bin / f"tf2{kind}", "-q", "--overwrite", f"--spec={args.data}/messages.proto:{name}", source]
            timed = subprocess.run(["time", "-f", "%M", *command, "-o", f"{scratch}/out.{kind}"], check=True, stderr=subprocess.PIPE)
            peaks[kind] = int(timed.stderr) * 1024 / 1e6

        parsing, arrow, parquet = medians(args.runs, parse, lambda: convert("arrow"), lambda: convert("parquet"))
        assert pq.read_metadata(f"{scratch}/out.parquet").num_rows == len(records)
    print(f"| {name} | {source.stat().st_size / 1e6:.0f} | {parsing:.2f} | {arrow:.2f} | **{parsing / arrow:.1f}** | {parquet:.2f} "
          f"| **{parsing / parquet:.1f}** | {peaks['arrow']:.0f}, {peaks['parquet']:.0f} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("bin", type=pathlib.Path)
    parser.add_argument("--runs", type=int, default=5)
    parser.add_argument("--data", type=pathlib.Path, default=pathlib.Path.home() / ".cache/tfarrow/bench")
    args = parser.parse_args()
    args.data.mkdir(parents=True, exist_ok=True)
    (args.data / "messages.proto").write_text(SCHEMA)
    measure("Scene", scene, 300, args)
    measure("Click", click, 200_000, args)


if __name__ == "__main__":
    main()
