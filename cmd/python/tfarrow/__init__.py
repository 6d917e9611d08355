"""TFRecord data as Arrow batches or Parquet files, without TensorFlow.

    for batch in tfarrow.read("data/train*", columns=["id", "embedding"], batch_size=256):
        ...

    tfarrow.convert("data/", "out/", resume=True)

Both functions run a command, tf2arrow or tf2parquet, and its rules hold.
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

from . import _arguments, _command, _reader
from ._arguments import Inputs, Path
from ._error import Error

__all__ = ["Error", "convert", "read"]

# The extensions that dataset.Convert takes for Arrow IPC.
_IPC_EXTENSIONS = (".arrow", ".feather", ".ipc")


def read(
    inputs: Inputs,
    spec: Path | Mapping[str, Any] | None = None,
    columns: str | Iterable[str] | None = None,
    batch_size: int | None = None,
    **flags: object,
) -> pa.RecordBatchReader:
    """Streams the records of the inputs as Arrow batches, in bounded memory.

    Args:
        inputs: a file, a directory, a glob or name@N, or a list of them.
        spec: the path of a spec, or a dict in its JSON form. By default it is inferred from every record.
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

    with contextlib.ExitStack() as on_failure:
        command = _command.Command("tf2arrow")
        on_failure.callback(command.close)
        arguments = _arguments.build(inputs, flags | {"spec": spec, "columns": columns, "output": "-"}, command.scratch)
        command.start(arguments, pipe_output=True)
        reader = _reader.Reader(command, batch_size)
        on_failure.pop_all()
    # The schema has come, so the command has read its arguments. Now a killed process leaves no file behind.
    command.remove_scratch()
    return reader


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
