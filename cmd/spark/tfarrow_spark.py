"""TFRecord data in PySpark 4: a data source, and a job that converts a dataset to Parquet.

    tfarrow_spark.register(spark)
    spark.read.format("tfarrow").option("spec", "spec.json").load("data/")

    spark-submit tfarrow_spark.py data/ -o out/

Spark only schedules. tf2arrow and tf2parquet list the inputs, print a plan, and run each task
of it. They open local paths, s3:// and gs:// themselves, and ask this module for what only pyarrow.fs opens.
"""

import argparse
import contextlib
import dataclasses
import importlib.metadata
import json
import os
import pathlib
import posixpath
import re
import shutil
import socket
import subprocess
import sys
import tempfile
import urllib.parse
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import IO, Any

import pyarrow as pa
from pyarrow import fs
from pyspark import SparkFiles, TaskContext, cloudpickle
from pyspark.sql import SparkSession
from pyspark.sql.datasource import DataSource, DataSourceReader, InputPartition
from pyspark.sql.pandas.types import from_arrow_schema, to_arrow_schema
from pyspark.sql.types import StructType

__all__ = ["ConversionError", "register"]

# The flags that say where the inputs and the spec come from, and those that shape the spec.
_SOURCE_FLAGS = ("spec", "proto-path", "tfds", "split")
_SHAPING_FLAGS = ("format", "columns", "exclude", "utf8", "bytes", "decode", "explode", "rename")
# One option stands for several of these flags.
_REPEATED_FLAGS = ("decode", "rename", "proto-path")

_Json = dict[str, Any]
_Report = Callable[[str], None]  # takes a line of a command's messages


class ConversionError(RuntimeError):
    """A command failed, or the inputs, options or output were refused."""


# Locations

# A question mark starts options only before name=, and is otherwise a wildcard.
_URI = re.compile(r"(?P<scheme>[A-Za-z][A-Za-z0-9+]+)://(?:(?P<user>[^/]*)@)?(?P<host>[^/?]*)"
                  r"(?P<path>.*?)(?P<options>\?[A-Za-z_][\w.-]*=.*)?", re.DOTALL)
_PASSWORD = re.compile(r"[^/]*://[^/@]*:[^/]*@")
_HADOOP_S3 = re.compile(r"^s3[an]:(?=/)")
_ONE_SLASH = re.compile(r"(s3|gs|hdfs):/(?!/)")
# Options that hold no secret. Any other may, as Azure's sig does.
_PUBLIC_OPTIONS = {"region", "scheme", "endpoint_override", "allow_bucket_creation", "allow_bucket_deletion", "location", "project_id",
                   "retry_limit_seconds", "enable_tls", "user", "replication", "buffer_size", "default_block_size", "kerb_ticket"}
_FILE_URI = re.compile(r"file:(?://(?:localhost)?)?(/.*)")


@dataclasses.dataclass(frozen=True)
class _Location:
    address: str  # as the commands take it, without options or a password
    prefix: str = ""  # the address up to the slash after its host
    root_uri: str = dataclasses.field(default="", repr=False)  # the prefix as pyarrow takes it
    needs_pyarrow: bool = False


def _locate(text: str) -> _Location:
    text = _HADOOP_S3.sub("s3:", text)
    if file_uri := _FILE_URI.fullmatch(text):
        return _Location(urllib.parse.unquote(file_uri[1]))
    if slip := _ONE_SLASH.match(text):
        raise ConversionError(f"an address needs two slashes, as in {slip[1]}://HOST/PATH; start a local path with ./")
    uri = _URI.fullmatch(text)
    if uri is None:
        return _Location(os.path.abspath(text))
    scheme, user, host, options = uri["scheme"], uri["user"] or "", uri["host"], uri["options"] or ""
    name = "" if scheme == "s3" else user.partition(":")[0]  # in S3 both halves are keys
    prefix = f"{scheme}://{name}@{host}/" if name else f"{scheme}://{host}/"
    return _Location(
        address=prefix + urllib.parse.unquote(uri["path"]).removeprefix("/"),
        prefix=prefix,
        root_uri=f"{text[:uri.end('host')]}/{options}",
        needs_pyarrow=scheme not in ("s3", "gs") or bool(user or options),
    )


def _may_hold_secret(text: str) -> bool:
    uri = _URI.fullmatch(text)
    options = urllib.parse.parse_qs((uri["options"] or "").removeprefix("?")) if uri else {}
    return bool(_PASSWORD.match(text) or options.keys() - _PUBLIC_OPTIONS)


def _absolute(text: str) -> str:
    return text if _FILE_URI.fullmatch(text) or _URI.fullmatch(text) else os.path.abspath(text)


class _Host:
    """Opens files for one run of a command. The Go package cmd/internal/hosted describes the requests."""

    def __init__(self, locations: Sequence[_Location]) -> None:
        self.locations = locations
        self.roots: dict[str, tuple[fs.FileSystem, str]] = {}
        self.outputs: dict[str, pa.NativeFile] = {}

    def serve(self, connection: socket.socket) -> None:
        """Answers until the command ends. If it dies, its status says so."""
        with contextlib.suppress(ConnectionError), connection, connection.makefile("rwb") as stream:
            while (line := stream.readline()).endswith(b"\n"):
                request = json.loads(line)
                answer, data = self.try_request(request, stream.read(request["size"]))
                stream.write(json.dumps(answer | {"size": len(data)}).encode() + b"\n")
                stream.write(data)
                stream.flush()

    def try_request(self, request: _Json, data: bytes) -> tuple[_Json, bytes]:
        location = self.location_of(request["path"])
        try:
            return self.do_request(location, request, data)
        except FileNotFoundError:
            return {"missing": True}, b""
        except Exception as error:  # the command adds the path, and fails
            return {"error": (str(error) or repr(error)).replace(location.root_uri, location.prefix)}, b""

    def location_of(self, address: str) -> _Location:
        """The one that is most like the address, since two in one bucket may have different options."""
        candidates = (location for location in self.locations if (address + "/").startswith(location.prefix))
        return max(candidates, key=lambda location: len(os.path.commonprefix([location.address + "/", address + "/"])))

    def resolve(self, location: _Location, address: str) -> tuple[fs.FileSystem, str]:
        if location.root_uri not in self.roots:
            self.roots[location.root_uri] = fs.FileSystem.from_uri(location.root_uri)
        files, root = self.roots[location.root_uri]
        return files, posixpath.normpath(posixpath.join(root, address[len(location.prefix):].lstrip("/")))

    def do_request(self, location: _Location, request: _Json, data: bytes) -> tuple[_Json, bytes]:
        files, path = self.resolve(location, request["path"])
        match request["op"]:
            case "stat":
                return {"entries": [_describe(files, files.get_file_info(path))]}, b""
            case "list":
                return {"entries": [_describe(files, info) for info in files.get_file_info(fs.FileSelector(path))]}, b""
            case "read":
                with files.open_input_file(path) as file:
                    return {}, file.read_at(request["length"], request["offset"])
            case "append":
                self.output(files, path).write(data)
            case "close":
                self.outputs.pop(path).close()
            case "move":
                files.move(path, self.resolve(location, request["to"])[1])
            case "remove":
                _remove(files, path)
            case unknown:
                raise ConversionError(f"the request {unknown!r} is from another release than this module")
        return {}, b""

    def output(self, files: fs.FileSystem, path: str) -> pa.NativeFile:
        if path not in self.outputs:
            files.create_dir(posixpath.dirname(path))
            self.outputs[path] = files.open_output_stream(path, compression=None)
        return self.outputs[path]


def _describe(files: fs.FileSystem, info: fs.FileInfo) -> _Json:
    if info.type == fs.FileType.NotFound:
        raise FileNotFoundError(info.path)
    modified = info.mtime_ns or 0
    if files.type_name == "s3":
        modified -= modified % 10**9  # it lists a finer time than it gives for one object
    return {"name": info.base_name, "folder": info.type == fs.FileType.Directory, "size": info.size or 0, "version": f"{modified}ns"}


def _remove(files: fs.FileSystem, path: str) -> None:
    if not _describe(files, files.get_file_info(path))["folder"]:
        files.delete_file(path)
    elif files.get_file_info(fs.FileSelector(path)):
        raise OSError("the folder is not empty")
    else:
        files.delete_dir(path)


# Commands

def _print(line: str) -> None:
    print(line, file=sys.stderr)


@dataclasses.dataclass(frozen=True)
class _Command:
    """A command with its flags. It travels to executors, where Spark has shipped the binary."""

    driver_path: str
    hosted: tuple[_Location, ...] = ()
    flags: tuple[str, ...] = ()
    # These are JSON. The inputs may be too many for a command line.
    spec: bytes | None = None
    inputs: bytes | None = None
    plan: bytes | None = None

    def output(self, *args: str, surveys: bytes | None = None, report: _Report = _print) -> bytes:
        with self.run(*args, surveys=surveys, report=report) as stdout:
            return stdout.read()

    @contextlib.contextmanager
    def run(self, *args: str, surveys: bytes | None = None, report: _Report = _print) -> Iterator[IO[bytes]]:
        """Yields the standard output. Leaving raises unless the command has succeeded."""
        with contextlib.ExitStack() as stack:
            log = stack.enter_context(tempfile.TemporaryFile())
            scratch = stack.enter_context(tempfile.TemporaryDirectory())
            argv = [*self.program(), *self.flags, *args]
            for flag, data in ("spec", self.spec), ("inputs-json", self.inputs), ("plan", self.plan), ("from-surveys", surveys):
                if data is not None:
                    argv.append(f"--{flag}={_save(scratch, flag + '.json', data)}")
            process = self.start(argv, log, stack)
            unreadable = None
            assert process.stdout is not None
            try:
                yield process.stdout
                process.stdout.read()
            except (pa.ArrowInvalid, OSError) as error:  # the command's own message says more, if it has failed
                unreadable = error
            process.stdout.close()
            process.wait()
            log.seek(0)
            text = log.read().decode(errors="replace").strip()
        if unreadable and not text:
            raise unreadable
        if process.returncode != 0 or unreadable:
            raise ConversionError(text or f"{argv[0]} ended with status {process.returncode}") from unreadable
        for line in text.splitlines():
            report(line)

    def program(self) -> list[str]:
        task = TaskContext.get()
        if task is None:
            return [self.driver_path, "--quiet"]
        return [SparkFiles.get(os.path.basename(self.driver_path)), "--quiet", f"--workers={task.cpus()}"]

    def start(self, argv: list[str], log: IO[bytes], stack: contextlib.ExitStack) -> "subprocess.Popen[bytes]":
        """Starts the process, and its host if it needs one. Closing the stack ends both."""
        with contextlib.ExitStack() as until_started:
            inherited = []
            if self.hosted:
                ours, theirs = socket.socketpair()
                inherited.append(until_started.enter_context(theirs).fileno())
                argv = [*argv, f"--host-fd={inherited[0]}", *{f"--hosted={location.prefix}" for location in self.hosted}]
                stack.enter_context(ThreadPoolExecutor(1)).submit(_Host(self.hosted).serve, ours)
            process = subprocess.Popen(argv, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=log, pass_fds=inherited)
        stack.enter_context(process)
        stack.callback(process.terminate)  # unlike a kill, this lets it drop its uploads
        return process

    def survey(self, task: str) -> bytes:
        return self.output("--print-survey", f"--task={task}", report=lambda _: None)  # the conversion reports the skips

    def merge(self, *surveys: bytes) -> bytes:
        return _Command(self.driver_path).output("--print-survey", surveys=b"".join(surveys))

    def convert(self, task: str) -> list[str]:
        """Writes a task's file, and returns the messages."""
        messages: list[str] = []
        self.output(f"--task={task}", report=messages.append)
        return messages


def _save(folder: str, name: str, data: bytes) -> str:
    with open(os.path.join(folder, name), "wb") as file:
        file.write(data)
    return file.name


class _Job:
    """A plan, on the driver. dataset.NewPlan in the Go library describes its steps."""

    def __init__(self, driver_path: str, inputs: Iterable[str], options: dict[str, str], report: _Report = _print) -> None:
        sources = [_locate(text) for text in inputs]
        named = {name: _locate(options[name]) for name in ("spec", "output") if name in options}
        options = options | {name: location.address for name, location in named.items()}
        if "output" in options:
            options["output"] = options["output"].rstrip("/") + "/"
        self.report = report
        self.base = _Command(driver_path, _hosted([*sources, *named.values()]))
        self.options = options
        whole = dataclasses.replace(self.command_without(spec=None), inputs=json.dumps([each.address for each in sources]).encode())
        printed = whole.output("--print-plan", report=report)
        # The later steps act on the plan, whatever has become of the inputs since.
        self.planned = dataclasses.replace(whole, plan=printed)
        self.plan = json.loads(printed)
        self.tasks = [json.dumps(task) for task in self.plan["tasks"]]
        self.surveys: bytes | None = None

    def command_without(self, *names: str, spec: bytes | None) -> _Command:
        options = {name: value for name, value in self.options.items() if name not in names}
        return dataclasses.replace(self.base, flags=tuple(_flags(options)), spec=spec)

    def settle(self, survey_all: Callable[[_Command, list[str]], bytes]) -> _Command:
        """Returns the command for the tasks, with one spec for all."""
        given = None if self.plan["spec"] is None else json.dumps(self.plan["spec"]).encode()
        shaping = self.command_without(*_SOURCE_FLAGS, "output", spec=given)
        if self.plan["needs_surveys"]:
            self.surveys = survey_all(shaping, self.tasks)
        return self.command_with(self.planned.output("--print-spec", surveys=self.surveys, report=self.report))

    def command_with(self, spec: bytes) -> _Command:
        command = self.command_without(*_SOURCE_FLAGS, *_SHAPING_FLAGS, spec=spec)
        # The columns of folders are in no spec, so each task gives them their plain names.
        plain_names = [flag for flag in self.planned.flags if flag == "--rename=auto"]
        return dataclasses.replace(command, flags=(*command.flags, *plain_names))

    def step(self, name: str) -> bytes:
        return self.planned.output(f"--step={name}", surveys=self.surveys, report=self.report)


def _hosted(locations: Sequence[_Location]) -> tuple[_Location, ...]:
    """What a host needs of each bucket or machine that has a location for pyarrow."""
    hosted: list[_Location] = []
    for prefix in sorted({location.prefix for location in locations if location.needs_pyarrow}):
        within = [location for location in locations if location.prefix == prefix]
        differ = len({location.root_uri for location in within}) > 1
        hosted += within if differ else within[:1]
    return tuple(hosted)


def _flags(options: dict[str, str]) -> list[str]:
    flags = [f"--{name}={value}" for name, value in options.items() if name not in _REPEATED_FLAGS]
    for name in _REPEATED_FLAGS:
        # The entries end at the commas that are not within a shape.
        flags += [f"--{name}={entry.strip()}" for entry in re.findall(r"(?:\[[^]]*]|[^,])+", options.get(name, ""))]
    return flags


def _find_in_wheel(name: str) -> str | None:
    """Returns the command that was installed with this file. tfarrow has the same search, but this file is also used alone."""
    site = pathlib.Path(__file__).parent
    for wheel in importlib.metadata.distributions(name="tfarrow", path=[str(site)]):
        recorded = [site / file for file in wheel.files or () if file.name in (name, f"{name}.exe")]
        # pip install --target moves the commands to bin after it has recorded their paths.
        for path in shutil.which(name, path=site / "bin"), *recorded:
            if path is not None and os.path.isfile(path):
                return os.path.realpath(path)
    return None


def _ship(spark: SparkSession, name: str, bin_dir: str | os.PathLike[str] | None) -> str:
    if bin_dir is None:
        path = _find_in_wheel(name) or shutil.which(name)
    else:
        path = shutil.which(name, path=os.fspath(bin_dir))
    if path is None:
        raise ConversionError(f"{name} is not in {bin_dir or 'PATH'}")
    path = os.path.abspath(path)
    spark.sparkContext.addFile(path)
    if __name__ != "__main__":
        cloudpickle.register_pickle_by_value(sys.modules[__name__])  # executors need no copy of this file
    return path


# The data source

_SOURCE_OPTIONS = (*_SOURCE_FLAGS, *_SHAPING_FLAGS, "max-bad-records", "source-columns", "anonymous", "requester-pays")
# What Spark adds for a table.
_TABLE_PROPERTIES = ("owner", "provider", "location", "comment", "external", "collation", "ismanagedlocation")
# Spark gives a table's options to schema(), but not to reader(). So they travel, with the spec, in the first column's metadata.
_TABLE_KEY = "tfarrow.table"
# Spark has no unsigned integers. These are the types that it gives them in Parquet.
_SIGNED = {pa.uint8(): pa.int16(), pa.uint16(): pa.int32(), pa.uint32(): pa.int64(), pa.uint64(): pa.decimal128(20, 0)}


def _for_spark(field: pa.Field) -> pa.Field:
    """Spark takes no fixed-size or large list, and no unsigned integer."""
    kind = field.type
    if pa.types.is_struct(kind):
        kind = pa.struct([_for_spark(child) for child in kind])
    elif pa.types.is_map(kind):
        kind = pa.map_(_for_spark(kind.key_field).type, _for_spark(kind.item_field).type)
    elif pa.types.is_nested(kind):
        kind = pa.list_(_for_spark(kind.value_field))
    return pa.field(field.name, _SIGNED.get(kind, kind))


def _survey_on_driver(command: _Command, tasks: list[str]) -> bytes:
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        return command.merge(*pool.map(command.survey, tasks))


class _Reader(DataSourceReader):
    """It has no pushFilters, on purpose.

    Spark 4.1 keeps the partitions of the latest filtered scan for every scan of that DataFrame, and does not tell the
    source. If this skipped folders, df.count() would lack their rows after df.where(...).count(), and so would a self-join.
    """

    def __init__(self, command: _Command, tasks: list[str], schema: StructType) -> None:
        self.command = command
        self.tasks = tasks
        self.schema = to_arrow_schema(schema)

    def partitions(self) -> list[InputPartition]:
        partitions = [InputPartition(task) for task in self.tasks]
        self.tasks = []  # every task gets a copy of the reader
        return partitions

    def read(self, partition: InputPartition) -> Iterator[Any]:
        with self.command.run(f"--task={partition.value}", "--output=-") as stdout:
            for batch in pa.ipc.open_stream(stdout):
                yield batch.select(self.schema.names).cast(self.schema)


class _Source(DataSource):
    tf2arrow = ""
    found: tuple[_Command, list[str]] | None = None

    @classmethod
    def name(cls) -> str:
        return "tfarrow"

    def inputs_and_options(self) -> tuple[list[str], dict[str, str]]:
        known = {name.replace("-", ""): name for name in _SOURCE_OPTIONS}
        inputs = json.loads(self.options.get("paths", "[]"))
        if "path" in self.options:
            inputs.append(self.options["path"])
        options = {}
        for given, value in self.options.items():
            key = re.sub("[-_]", "", given.lower().removeprefix("option."))  # a table has each option in both forms
            if key in known:
                options[known[key]] = value
            elif key not in ("path", "paths", *_TABLE_PROPERTIES):
                raise ConversionError(f"unknown option {given!r}: want {', '.join(known.values())}")
        if not inputs:
            raise ConversionError("there is no input: give load() a path, or create the table with one and without a list of columns")
        return inputs, options

    def plan(self) -> tuple[_Command, list[str]]:
        if self.found is None:
            job = _Job(self.tf2arrow, *self.inputs_and_options())
            self.found = job.settle(_survey_on_driver), job.tasks
        return self.found

    def schema(self) -> StructType:
        command, tasks = self.plan()
        no_rows = pa.ipc.open_stream(command.output(f"--task={tasks[0]}", "--limit=0", "--output=-"))
        schema = from_arrow_schema(pa.schema([_for_spark(field) for field in no_rows.schema]))
        if "provider" in self.options:
            schema.fields[0].metadata = {_TABLE_KEY: self.describe_table()}
        return schema

    def describe_table(self) -> str:
        inputs, options = self.inputs_and_options()
        if any(_may_hold_secret(text) for text in (*inputs, options.get("spec", ""))):
            raise ConversionError("a table would store the credentials or unknown options in its address; set them in the environment")
        if "spec" in options:
            options["spec"] = _absolute(options["spec"])
        if "proto-path" in options:
            options["proto-path"] = ",".join(_absolute(path.strip()) for path in options["proto-path"].split(","))
        spec = json.loads(self.plan()[0].spec or b"")
        return json.dumps({"version": 1, "inputs": [_absolute(text) for text in inputs], "options": options, "spec": spec})

    def reader(self, schema: StructType) -> DataSourceReader:
        stored = schema.fields[0].metadata.get(_TABLE_KEY)
        if stored is None or "path" in self.options or "paths" in self.options:
            return _Reader(*self.plan(), schema)
        table = json.loads(stored)
        job = _Job(self.tf2arrow, table["inputs"], table["options"])
        return _Reader(job.command_with(json.dumps(table["spec"]).encode()), job.tasks, schema)


def register(spark: SparkSession, bin_dir: str | os.PathLike[str] | None = None) -> None:
    """Adds the format "tfarrow" to a session, and ships tf2arrow to its executors: from bin_dir, or else from the wheel or PATH."""

    class Source(_Source):
        tf2arrow = _ship(spark, "tf2arrow", bin_dir)

    spark.dataSource.register(Source)


# The conversion job

_JOB_VALUES = ("spec", "split", "format", "columns", "exclude", "utf8", "bytes", "explode",
               "max-bad-records", "compression", "row-group-size", "memory", "requester-pays")
_JOB_SWITCHES = ("tfds", "source-columns", "overwrite", "resume", "append", "strict", "anonymous")


def _printing_once() -> _Report:
    """Several steps give the same warnings."""
    printed: set[str] = set()

    def report(line: str) -> None:
        if line not in printed:
            printed.add(line)
            _print(line)

    return report


def _convert(spark: SparkSession, driver_path: str, inputs: Sequence[str], options: dict[str, str]) -> str:
    def survey_on_cluster(command: _Command, tasks: list[str]) -> bytes:
        return spark.sparkContext.parallelize(tasks, len(tasks)).map(command.survey).treeReduce(command.merge)

    job = _Job(driver_path, inputs, options, _printing_once())
    if job.tasks:  # a job that appends may have nothing to convert
        command = job.settle(survey_on_cluster)
        job.step("begin")
        for line in spark.sparkContext.parallelize(job.tasks, len(job.tasks)).flatMap(command.convert).collect():
            job.report(line)
    totals = json.loads(job.step("finish"))
    return f"{totals['rows']} rows from {totals['inputs']} inputs, {totals['skipped']} bad records skipped"


def main(argv: Sequence[str]) -> int:
    parser = argparse.ArgumentParser(description="Converts TFRecord shards to a Parquet directory, a task per shard.")
    parser.add_argument("inputs", nargs="+", metavar="INPUT", help="a file, directory, glob or name@N, as a path or URI")
    parser.add_argument("-o", "--output", required=True, help="the directory to write")
    parser.add_argument("--bin-dir", help="where tf2parquet is (default: the wheel's own, or else PATH)")
    for name in _REPEATED_FLAGS:
        parser.add_argument(f"--{name}", dest=name, action="append", help="as for tf2parquet")
    for name in _JOB_VALUES:
        parser.add_argument(f"--{name}", dest=name, help="as for tf2parquet")
    for name in _JOB_SWITCHES:
        parser.add_argument(f"--{name}", dest=name, action="store_const", const="true", help="as for tf2parquet")
    parser.epilog = "--requester-pays needs no value for S3. For Cloud Storage, write --requester-pays=PROJECT."
    # argparse would take an input that follows the bare flag for its value.
    args = parser.parse_intermixed_args([f"{arg}=true" if arg == "--requester-pays" else arg for arg in argv])
    options = {name: vars(args)[name] for name in ("output", *_JOB_VALUES, *_JOB_SWITCHES) if vars(args)[name] is not None}
    options |= {name: ",".join(vars(args)[name]) for name in _REPEATED_FLAGS if vars(args)[name]}
    with SparkSession.builder.appName("tfarrow").getOrCreate() as spark:
        try:
            _print(f"tfarrow: {_convert(spark, _ship(spark, 'tf2parquet', args.bin_dir), args.inputs, options)}")
        except ConversionError as error:
            _print(f"tfarrow: {error}")
            return 1
    return 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
