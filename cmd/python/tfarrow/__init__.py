"""TFRecord data as a table, as batches for training, or as Parquet files, without TensorFlow.

    data = tfarrow.dataset("data/")
    duckdb.sql("SELECT label, count(*) FROM data GROUP BY label")
    for batch in data.loader(256, columns=["embedding", "label"]):
        ...

    tfarrow.convert("data/", "out/", resume=True)

Each function runs a command, tf2arrow or tf2parquet, and its rules hold.
A keyword is one of its flags: max_bad_records=10 is --max-bad-records 10.
"""

import contextlib
import json
import operator
import os
import pathlib
from collections.abc import Iterable, Mapping
from typing import Any

import pyarrow as pa

from . import _arguments, _command, _dataset, _reader
from ._arguments import Inputs, Path
from ._dataset import Dataset
from ._error import Error

__all__ = ["Dataset", "Error", "convert", "dataset", "read"]

_Spec = Path | Mapping[str, Any] | tuple[Mapping[str, Any] | None, Mapping[str, Any] | None] | None

# The extensions that dataset.Convert takes for Arrow IPC.
_IPC_EXTENSIONS = (".arrow", ".feather", ".ipc")


def dataset(inputs: Inputs, spec: _Spec = None, **flags: object) -> Dataset:
    """Lists the inputs and settles the spec, once, for any number of queries and epochs.

    Args:
        inputs: a file, a directory, a glob or name@N, or a list of them.
        spec: the path of a spec, a dict in its JSON form, a dict of tf.io features, or a pair of
            such dicts for the context and the feature lists. By default it is inferred from every record.
        flags: other flags of tf2arrow.

    Raises:
        Error: the command failed. Each scan raises it too, and never ends short.
    """
    return _dataset.open_dataset(inputs, flags | {"spec": spec})


def read(
    inputs: Inputs,
    spec: _Spec = None,
    columns: str | Iterable[str] | None = None,
    batch_size: int | None = None,
    **flags: object,
) -> pa.RecordBatchReader:
    """Streams the records of the inputs once, as Arrow batches, in bounded memory.

    Args:
        inputs, spec: as for dataset. An input may also be a pipe.
        columns: the columns to read, in this order. By default all are read.
        batch_size: the rows in every batch but the last. By default it varies.
        flags: other flags of tf2arrow.

    Returns:
        A reader that can be read once. Closing or dropping it ends the command.

    Raises:
        Error: the command failed. The reader raises it too, and never ends short.
    """
    if batch_size is not None and operator.index(batch_size) < 1:
        raise Error(f"batch_size must be at least 1, not {batch_size}")
    if "output" in flags:
        raise Error("read takes no output; use tfarrow.convert to write files")

    if batch_size is not None:
        flags = {"shard": (0, 1)} | flags  # --batch-size is only a limit, unless a flag for training is given too
    return _reader.start(inputs, flags | {"spec": spec, "columns": columns, "batch_size": batch_size})


def convert(inputs: Inputs, output: Path, **flags: object) -> dict[str, Any]:
    """Converts the inputs to Parquet, or to Arrow IPC if the output's name ends in .arrow, .feather or .ipc.

    Args:
        inputs: a file, a directory, a glob or name@N, or a list of them.
        output: a file, or a directory, which either exists or is a string that ends in a slash.
        flags: other flags of tf2parquet or tf2arrow. spec and columns are as for read.

    Returns:
        What --report writes: the "warnings", and the "rows" and "skipped" records in all and of each of the "inputs".

    Raises:
        Error: the command failed.
    """
    if misplaced := flags.keys() & _arguments.EPOCH_KEYWORDS:
        raise Error(f"convert reports on its inputs in order, so it takes no {min(misplaced)}; use a dataset's loader, or run the command")
    is_ipc = pathlib.PurePath(os.fsdecode(output)).suffix.lower() in _IPC_EXTENSIONS
    with contextlib.closing(_command.Command("tf2arrow" if is_ipc else "tf2parquet")) as command:
        report = _report_file(flags.get("report"), command.scratch)
        arguments = _arguments.build(inputs, flags | {"output": output, "report": report}, command.scratch)
        command.start(arguments, pipe_output=False)
        command.finish()
        totals: dict[str, Any] = json.loads(report.read_bytes())
    return totals


def _report_file(given: object, scratch: pathlib.Path) -> pathlib.Path:
    """Returns where the report is to go. A command writes only one, so the caller's own must be a file that can be read back."""
    if given is None:
        return scratch / "report.json"
    text = _arguments.path_text("report", given)
    is_pipe_or_folder = os.path.exists(text) and not os.path.isfile(text)
    if text in ("", "-") or "://" in text or is_pipe_or_folder:
        raise Error(f"report must be a local file, not {text!r}; convert returns the report, so you can store it anywhere")
    return pathlib.Path(text).absolute()
