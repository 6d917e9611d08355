"""The RecordBatchReader over a running tf2arrow.

RecordBatchReader.from_batches would be simpler, but closing its reader does not
reach the source, so the command would go on. pyarrow's stream reader can be
subclassed instead. It reads a file, which _Stream makes of the command's output.
"""

import atexit
import contextlib
import io
import threading
import time
import weakref
from collections.abc import Callable, Iterator, Mapping

import pyarrow as pa

from . import _arguments
from ._command import Command
from ._error import Error

# The streams that a thread other than the main one has read, until they reach their end.
_read_in_background: "weakref.WeakSet[_Stream]" = weakref.WeakSet()
# How long the interpreter's exit waits for such a thread to notice that its stream is closed.
_EXIT_PAUSE_SECONDS = 0.25
# Stands for the code that calls a Reader's own methods.
_CALLER = object()
_ONLY_ONCE = "a reader can be read only once; use tfarrow.dataset, which can be scanned any number of times"
# Each message of an Arrow stream starts with a mark and its length, and a length of 0 ends the stream.
# pyarrow reads each of the two by itself. All that it reads otherwise is padded to a multiple of 8 bytes.
_MESSAGE_MARK = b"\xff" * 4
_END_OF_STREAM = bytes(4)


def start(inputs: _arguments.Inputs, flags: Mapping[str, object]) -> "Reader":
    """Runs tf2arrow, and returns its output once the schema has come."""
    with contextlib.ExitStack() as on_failure:
        command = Command("tf2arrow")
        on_failure.callback(command.close)
        command.start(_arguments.build(inputs, {**flags, "output": "-"}, command.scratch), pipe_output=True)
        reader = Reader(command)
        on_failure.pop_all()
    # The command has read its arguments by now. So a killed process leaves no file behind.
    command.remove_scratch()
    return reader


class Reader(pa.ipc.RecordBatchStreamReader):  # type: ignore[misc]  # pyarrow has no type hints
    """A reader that ends its command when it is closed."""

    def __init__(self, command: Command) -> None:
        self._command = command
        self._claim = _Claim()
        self._is_exhausted = False
        stream = pa.PythonFile(_Stream(command, on_end=weakref.WeakMethod(self._exhaust)), mode="r")
        # A buffer of one byte reads nothing ahead. It makes pyarrow copy each batch into memory
        # of its own, which any thread can free without Python, even while the interpreter exits.
        super().__init__(pa.BufferedInputStream(stream, buffer_size=1))

    def _exhaust(self) -> None:
        """Puts a C++ reader that fails in place of the one that has ended, since pyarrow's Scanner uses that without asking Python."""
        self._is_exhausted = True
        self._ended = super().__arrow_c_stream__()  # keeps the old one alive, for it is in the middle of its last read
        super().__init__(pa.PythonFile(_SchemaOnly(self.schema.serialize()), mode="r"))

    def close(self) -> None:
        """Ends the command. Reading on raises tfarrow.Error."""
        self._command.close()
        super().close()

    def __iter__(self) -> Iterator[pa.RecordBatch]:
        if self._is_exhausted:
            raise Error(_ONLY_ONCE)
        return iter(self.read_next_batch, None)

    def read_next_batch(self) -> pa.RecordBatch:
        """Returns the next batch."""
        self._claim.check(_CALLER)  # after a first look, a library may still have the rest
        if self._is_exhausted:
            raise StopIteration
        return super().read_next_batch()

    def read_all(self) -> pa.Table:
        """Returns the remaining batches as a table. read_pandas comes here too."""
        self._claim.take(_CALLER)
        return super().read_all()

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        """Hands the batches to another library, such as DuckDB."""
        export = pa.RecordBatchReader.from_batches(self.schema, _Export(super().read_next_batch, self._claim))
        return export.__arrow_c_stream__(requested_schema)


class _Claim:
    """Gives the rest of a Reader's batches to one taker: the caller, or one _Export. With two, each would silently miss rows."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._holder: object = None

    def take(self, taker: object) -> None:
        """Makes the claim the taker's for good, or raises."""
        with self._lock:
            if self._holder is None:
                self._holder = taker
        self.check(taker)

    def check(self, taker: object) -> None:
        """Raises if the claim is someone else's."""
        if self._holder is not None and self._holder is not taker:
            raise Error(_ONLY_ONCE)


class _Export:
    """One library's turn at a Reader's batches. DuckDB takes a new one for each scan, and others just for the schema."""

    def __init__(self, read_next_batch: Callable[[], pa.RecordBatch], claim: _Claim) -> None:
        self._read_next_batch = read_next_batch
        self._claim = claim
        self._token = object()  # were the claim to hold self, the cycle would keep a dropped reader's command running

    def __iter__(self) -> "_Export":
        return self

    def __next__(self) -> pa.RecordBatch:
        self._claim.take(self._token)
        return self._read_next_batch()


class _SchemaOnly(io.BytesIO):
    """The start of an Arrow stream, which refuses to give more."""

    def read(self, size: int | None = -1, /) -> bytes:
        data = super().read(size)
        if size and not data:
            raise Error(_ONLY_ONCE)
        return data


class _Stream:
    """A command's output as a file, which ends only if the command has succeeded.

    pyarrow's C++ reader holds on to it, so the command lives on if only a cast of the Reader is kept.
    """

    closed = False  # pyarrow wants this attribute of a file

    def __init__(self, command: Command, on_end: "weakref.WeakMethod[Callable[[], None]]") -> None:
        self._command = command
        self._on_end = on_end  # a cycle would keep a dropped reader's command running
        self._failure: str | None = None

    def read(self, size: int) -> bytes:
        """Returns exactly size bytes."""
        if self._failure is not None:
            raise Error(self._failure)
        try:
            return self._read(size)
        except BaseException as error:
            self._failure = str(error) if isinstance(error, Error) else f"the reader was stopped by {error!r}"
            self._command.close()
            raise

    def _read(self, size: int) -> bytes:
        if threading.get_ident() != threading.main_thread().ident:
            _read_in_background.add(self)
        self._command.check_open()
        try:
            data = self._command.read(size)
            if data == _MESSAGE_MARK:
                self._command.pass_on_warnings()
            elif data == _END_OF_STREAM:
                self._finish()
            return data
        except ValueError:
            self._command.check_open()  # another thread may have closed the files meanwhile
            raise

    def _finish(self) -> None:
        self._command.finish()
        self._command.close()
        _read_in_background.discard(self)
        if on_end := self._on_end():
            on_end()

    def close(self) -> None:
        """Ends the command. pyarrow calls this when the last user of its reader has let go."""
        self._command.close()


@atexit.register
def _stop_background_reads() -> None:
    """Stops the threads that read ahead, as pyarrow's do after a DuckDB query with a LIMIT.

    One that calls into Python during the exit aborts the process. They cannot be joined, hence the pause.
    """
    streams = list(_read_in_background)
    for stream in streams:
        stream.close()
    if streams:
        time.sleep(_EXIT_PAUSE_SECONDS)
