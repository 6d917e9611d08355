"""Writes what a release stores, for later versions to open.

Run it with the Python of .ci/tools, and with the commands that COMMIT builds:

    python make_fixture.py BIN_DIR COMMIT
"""

import gzip
import json
import os
import pathlib
import runpy
import subprocess
import sys
import tempfile

from pyarrow import fs

HERE = pathlib.Path(__file__).resolve().parent
sys.path += [str(HERE.parent / "conformance"), str(HERE.parent / "interop")]

from wire import example, floats, frame, ints, strings  # noqa: E402

# git keeps no times, so the test gives the inputs this one again.
MODIFIED = 1_700_000_000

SPEC = {
    "features": [
        {"name": "n", "kind": "fixed_len", "dtype": "int64"},
        {"name": "pair", "kind": "fixed_len", "dtype": "float32", "shape": [2], "default": [0.5, "NaN"]},
        {"name": "text", "kind": "var_len", "dtype": "utf8"},
        {"name": "rows", "kind": "ragged", "dtype": "int64", "value_key": "v", "partitions": [{"row_lengths": "lengths"}]},
        {"name": "absent", "kind": "fixed_len", "dtype": "bytes", "nullable": True},
    ]
}


def record(n: int) -> bytes:
    return frame(example({"n": ints(n), "pair": floats(n, 1), "text": strings("a", "b"), "v": ints(1, 2, 3), "lengths": ints(2, 1)}))


def bad_header(n: int) -> bytes:
    return b"\xff" + record(n)[1:]


def write_inputs(folder: pathlib.Path) -> None:
    inputs = {
        "clean": record(0) + record(1),
        "day=1/skip.gz": gzip.compress(record(2) + frame(example({"n": floats(0)})) + record(3), mtime=0),
        "damaged": record(4) + bad_header(0) + record(5) + bad_header(0) + record(6),
    }
    for name, data in inputs.items():
        path = folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(data)
        os.utime(path, (MODIFIED, MODIFIED))


def table_schema(bin_dir: pathlib.Path, commit: str, shard: pathlib.Path) -> str:
    """Returns what Spark stores for a table over the shard. That lies in the tests' MinIO, so its address is the same everywhere."""
    os.environ["TFARROW_BIN"] = str(bin_dir)
    import support

    support.minio().create_dir("released")
    fs.copy_files(str(shard), "released/clean", destination_filesystem=support.minio())
    with tempfile.NamedTemporaryFile(suffix=".py") as file:
        subprocess.run(["git", "-C", HERE, "show", f"{commit}:cmd/spark/tfarrow_spark.py"], stdout=file, check=True)
        module = runpy.run_path(file.name)
    source = module["_Source"]({"provider": "tfarrow", "path": "s3://released/clean", "columns": "n,pair"})
    source.tf2arrow = str(bin_dir / "tf2arrow")
    return source.schema().json()


def main(bin_dir: pathlib.Path, commit: str) -> None:
    folder = HERE / commit
    write_inputs(folder / "in")
    spec = folder / "spec.json"
    spec.write_text(json.dumps(SPEC))
    spec.write_bytes(subprocess.check_output([bin_dir / "tf2parquet", "--spec", spec, "--print-spec"]))
    for command, output in ("tf2parquet", "parquet"), ("tf2arrow", "ipc"):
        for args in (
            ["--spec", "spec.json", "in", "-o", f"{output}/", "--max-bad-records", "9"],
            ["--spec", "spec.json", "in", "-o", f"{output}-parts/", "--max-bad-records", "9", "--file-size", "2000"],
            ["in/clean", "-o", f"{output}-inferred/"],
        ):
            subprocess.run([str(bin_dir / command), *args], cwd=folder, check=True)
    (folder / "table.json").write_text(table_schema(bin_dir, commit, folder / "in/clean"))


if __name__ == "__main__":
    main(pathlib.Path(sys.argv[1]).resolve(), sys.argv[2])
