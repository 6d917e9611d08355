"""One run of a command: finding it, starting it, passing on its messages, and ending it."""

import contextlib
import importlib.metadata
import inspect
import os
import pathlib
import shutil
import subprocess
import sys
import tempfile
import warnings
import weakref
from typing import IO

from ._error import Error

# How long a command that was told to end may take to remove its unfinished files, before it is killed.
_GRACE_SECONDS = 30
# The name, in a command's scratch folder, of a spec that was given as a value.
SPEC_FILE = "spec.json"


class Command:
    """Owns a process and a temporary folder, until it is closed or dropped or the interpreter exits."""

    # start sets these.
    _process: subprocess.Popen[bytes]
    _messages: "_Messages"

    def __init__(self, name: str) -> None:
        self._name = name
        self._owner_pid = os.getpid()
        self._resources = contextlib.ExitStack()
        self._finalizer = weakref.finalize(self, _release, self._resources, self._owner_pid)

        # A TemporaryDirectory would also be removed when a forked child exits.
        self.scratch = pathlib.Path(tempfile.mkdtemp(prefix="tfarrow-"))
        self._resources.callback(shutil.rmtree, self.scratch, ignore_errors=True)

    def start(self, arguments: list[str], *, pipe_output: bool) -> None:
        """Starts the process. With pipe_output, read gives its standard output."""
        # Messages go to a file, which unlike a pipe never fills up and blocks the command.
        log = self.scratch / "messages"
        log.touch()
        self._messages = _Messages(self._name, self._resources.enter_context(log.open("rb")))

        argv = [_find(self._name), *arguments]
        with log.open("ab") as stderr:
            try:
                self._process = subprocess.Popen(argv, stdout=subprocess.PIPE if pipe_output else None, stderr=stderr)
            except OSError as error:
                raise Error(f"{self._name} could not be started: {error}") from error
        self._resources.callback(_end, self._process)
        if self._process.stdout is not None:
            _widen(self._process.stdout)

    def read(self, size: int) -> bytes:
        """Returns exactly size bytes of the output. An Arrow stream marks its own end, so fewer are a failure."""
        assert self._process.stdout is not None
        data = self._process.stdout.read(size)
        if len(data) < size:
            self.finish()
            raise Error(f"the output of {self._name} ends too early")
        return data

    def read_all(self) -> bytes:
        """Returns the whole output of a command that succeeds."""
        assert self._process.stdout is not None
        data = self._process.stdout.read()
        self.finish()
        return data

    def pass_on_warnings(self) -> None:
        """Turns the warnings that the command has printed so far into Python's."""
        self._messages.read_new()

    def finish(self) -> None:
        """Waits for the process, passes on its last warnings, and raises unless it has succeeded."""
        status = self._process.wait()
        self.check_open()
        self._messages.read_new()
        if status < 0:
            raise Error(f"{self._name} was killed by signal {-status}")
        if status > 0:
            # The file of a spec that was given as a value would mean nothing to the caller.
            reason = "\n".join(self._messages.others).replace(f"{self.scratch / SPEC_FILE}: ", "")
            raise Error(reason or f"{self._name} ended with status {status}")

    def check_open(self) -> None:
        """Raises if the command's output is no longer this process's to read."""
        if os.getpid() != self._owner_pid:
            raise Error("a reader cannot be used after a fork; call tfarrow.read in the process that reads")
        if not self._finalizer.alive:
            raise Error("the reader is closed")

    def remove_scratch(self) -> None:
        """Removes the folder early. The messages can still be read, since their file is open."""
        shutil.rmtree(self.scratch, ignore_errors=True)

    def close(self) -> None:
        """Ends the process if it still runs, and removes the folder. Any thread may call this, and more than once."""
        self._finalizer()


def _release(resources: contextlib.ExitStack, owner_pid: int) -> None:
    # A forked child has a copy of the Command, but the process and the folder are its parent's.
    if os.getpid() == owner_pid:
        resources.close()


def _widen(pipe: IO[bytes]) -> None:
    """Lets the command write further ahead, so that the two processes seldom wait for each other."""
    if sys.platform == "linux":
        import fcntl

        with contextlib.suppress(OSError):  # the system limits the memory of a user's pipes
            fcntl.fcntl(pipe, fcntl.F_SETPIPE_SZ, 1 << 20)


def _end(process: subprocess.Popen[bytes]) -> None:
    process.terminate()
    if process.stdout is not None:
        process.stdout.close()  # frees a command that is blocked on a full pipe
    try:
        process.wait(_GRACE_SECONDS)
    except subprocess.TimeoutExpired:
        process.kill()
        process.wait()


def _find(name: str) -> str:
    path = _find_in_wheel(name) or shutil.which(name)
    if path is None:
        raise Error(f"{name} is neither installed with this module nor on PATH; install the wheel, which holds both")
    return path


def _find_in_wheel(name: str) -> str | None:
    """Returns the command that was installed with this module. tfarrow_spark, which is also used alone, has the same search."""
    site = pathlib.Path(__file__).parent.parent
    for wheel in importlib.metadata.distributions(name="tfarrow", path=[str(site)]):
        recorded = [site / file for file in wheel.files or () if file.name in (name, f"{name}.exe")]
        # pip install --target moves the commands to bin after it has recorded their paths.
        for path in shutil.which(name, path=site / "bin"), *recorded:
            if path is not None and os.path.isfile(path):
                return os.path.realpath(path)
    return None


class _Messages:
    """Follows the file that a command writes its messages to."""

    def __init__(self, command_name: str, file: IO[bytes]) -> None:
        self._prefixes = (f"{command_name}: warning: ", f"{command_name}: hint: ")
        self._file = file
        self._caller = _find_caller()
        # The lines that are no warnings: the summary of a success, or the reason for a failure.
        self.others: list[str] = []

    def read_new(self) -> None:
        """Issues each new warning or hint, and keeps the other lines."""
        for data in self._file:
            if not data.endswith(b"\n"):  # the command is still writing this line
                self._file.seek(-len(data), os.SEEK_CUR)
                return
            line = data.decode(errors="replace").rstrip("\n")
            if line.startswith(self._prefixes):
                self._warn(line.partition(": ")[2].removeprefix("warning: "))
            else:
                self.others.append(line)

    def _warn(self, text: str) -> None:
        # warnings.warn would remember every text, and a program may run any number of jobs.
        filename, line_number, module = self._caller
        warnings.warn_explicit(f"tfarrow: {text}", UserWarning, filename, line_number, module)


def _find_caller() -> tuple[str, int, str]:
    """Returns the file, line and module that called into this package. A warning may come later, in another library's thread."""
    frame = inspect.currentframe()
    while frame is not None and frame.f_globals.get("__package__") == __package__:
        frame = frame.f_back
    if frame is None:
        return __file__, 1, __name__
    return frame.f_code.co_filename, frame.f_lineno, frame.f_globals.get("__name__", "")
