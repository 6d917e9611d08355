"""Turns Python values into a command's arguments. It is the command that checks them."""

import json
import operator
import os
import pathlib
from collections.abc import Iterable, Mapping, Sequence

from . import _spec
from ._command import SPEC_FILE
from ._error import Error

Path = str | os.PathLike[str]
Inputs = Path | Iterable[Path]

# With one of these a command converts nothing, so there would be no rows and no report.
_PRINTING_FLAGS = ("inspect", "head", "check", "print-spec", "print-survey", "print-plan", "print-table", "print-counted-table",
                   "step", "version", "help")
# Only a path will do for these. Otherwise rejects=False would write a file named False.
_PATH_FLAGS = ("output", "spec", "report", "rejects", "from-surveys")
# Without one of these a command takes everything, so an empty list cannot just be left out.
_SELECTING_FLAGS = ("columns", "split")
# These are given once for each NAME=VALUE, so they also take a dict.
_PAIR_FLAGS = ("decode", "rename")
# These choose and order the rows of one pass.
EPOCH_KEYWORDS = ("shuffle", "seed", "epoch", "shard", "drop_last", "start_batch", "stride")
# Longer lists of inputs go into a file. Windows allows a command line 32,767 characters.
_MAX_INPUT_CHARACTERS = 8000


def build(inputs: Inputs, flags: Mapping[str, object], scratch: pathlib.Path) -> list[str]:
    """Returns the arguments. What has to be passed as a file is written into the folder scratch."""
    arguments = []
    for keyword, value in flags.items():
        flag = keyword.replace("_", "-")
        if value is None:
            continue
        if flag in _PRINTING_FLAGS:
            if value is False:
                continue
            raise Error(f"--{flag} does not convert, so it is not for this function; run tf2parquet --{flag} instead")
        if flag == "spec" and isinstance(value, Mapping | tuple | list):
            value = _save_json(scratch / SPEC_FILE, _spec.as_json(value, flags.get("format")))
        elif flag == "table":
            value = _save_json(scratch / "table.json", value)
        arguments += [f"--{flag}={text}" for text in _flag_values(flag, value)]
    return arguments + _input_arguments(inputs, scratch)


def path_text(what: str, value: object) -> str:
    """Returns a path as a command takes it. what names the argument, for the message."""
    if not isinstance(value, str | bytes | os.PathLike):
        raise TypeError(f"{what} must be a path, not {type(value).__name__}")
    text = os.fsdecode(value)
    if text == "-" and isinstance(value, os.PathLike):
        return "./-"  # pathlib drops the ./ that tells this file from standard input or output
    return text


def shard_numbers(shard: object) -> tuple[int, int]:
    """Returns i and n of a shard (i, n)."""
    if not isinstance(shard, Sequence) or isinstance(shard, str) or len(shard) != 2:
        raise TypeError(f"shard must be a pair such as (rank, ranks), not {shard!r}")
    return operator.index(shard[0]), operator.index(shard[1])


def _flag_values(flag: str, value: object) -> list[str]:
    """Returns a text for each time that the flag is to be given."""
    if flag in _PATH_FLAGS:
        return [path_text(flag, value)]
    if flag == "proto-path":
        return [path_text(flag, path) for path in _as_list(value)]
    if flag == "shard" and not isinstance(value, str):
        return ["{}/{}".format(*shard_numbers(value))]
    if isinstance(value, str) or not isinstance(value, Iterable):
        return [str(value)]  # a switch takes True and False as Python spells them
    if flag in _PAIR_FLAGS and isinstance(value, Mapping):
        return [f"{name}={text}" for name, text in value.items()]
    if flag in _PAIR_FLAGS:
        return [str(entry) for entry in value]

    names = [_quote(flag, name) for name in value]
    if not names and flag in _SELECTING_FLAGS:
        raise Error(f"{flag} is empty; give at least one name, or None for all")
    return names


def _quote(flag: str, name: object) -> str:
    """A command reads a list of names as CSV, so in quotes a name may hold commas."""
    if not isinstance(name, str):
        raise TypeError(f"a name in {flag} must be a str, not {type(name).__name__}")
    return '"' + name.replace('"', '""') + '"'


def _as_list(paths: object) -> list[object]:
    return list(paths) if isinstance(paths, Iterable) and not isinstance(paths, str | bytes) else [paths]


def _input_arguments(inputs: Inputs, scratch: pathlib.Path) -> list[str]:
    if hasattr(inputs, "read"):
        raise TypeError("an input must be a path, not an open file")
    paths = [path_text("an input", path) for path in _as_list(inputs)]
    if len(" ".join(paths)) > _MAX_INPUT_CHARACTERS:
        return [f"--inputs-json={_save_json(scratch / 'inputs.json', paths)}"]
    return ["--", *paths]  # after the dashes, a path may start with one


def _save_json(path: pathlib.Path, value: object) -> pathlib.Path:
    path.write_text(json.dumps(value), encoding="ascii")
    return path
