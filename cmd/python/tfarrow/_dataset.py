"""The table over TFRecord files. Go lists the inputs and settles the columns once, and each scan runs tf2arrow on a part of that."""

import contextlib
import copy
import functools
import json
import operator
from collections.abc import Callable, Generator, Iterable, Iterator, Mapping
from typing import TYPE_CHECKING, Any, NoReturn

import pyarrow as pa
import pyarrow.dataset as ds
from pyarrow import fs

from . import _arguments, _reader
from ._command import Command
from ._error import Error

if TYPE_CHECKING:
    import polars

    from ._loader import Loader
    from ._torch import TorchLoader

Json = dict[str, Any]
Columns = str | Iterable[str] | None

# These say how to run, so each scan needs them. All other flags have gone into the table.
_RUNNING_FLAGS = ("workers", "memory", "max_bad_records", "anonymous", "requester_pays", "strict", "quiet", "deterministic", "batch_size")
_JOINED_BYTES = 1 << 19
_UNSUPPORTED = "a tfarrow dataset does not support this; give the result of its to_table or to_batches instead"


def open_dataset(inputs: _arguments.Inputs, flags: Mapping[str, object]) -> "Dataset":
    """Lists the inputs and settles the spec."""
    flags = {keyword.replace("-", "_"): value for keyword, value in flags.items()}
    if misplaced := flags.keys() & _arguments.EPOCH_KEYWORDS:
        raise Error(f"{min(misplaced)} is for one epoch, so give it to the dataset's loader or to_torch")
    shuffle_buffer = flags.pop("shuffle_buffer", None)
    table = _print_table("--print-table", inputs, flags)
    running = {keyword: flags[keyword] for keyword in _RUNNING_FLAGS if keyword in flags}
    schema = _reader.start([], {"table": table | {"inputs": []}}).read_all().schema
    return Dataset(table, running, schema, shuffle_buffer)


def _print_table(action: str, inputs: _arguments.Inputs, flags: Mapping[str, object]) -> Json:
    with contextlib.closing(Command("tf2arrow")) as command:
        command.start([action, *_arguments.build(inputs, flags, command.scratch)], pipe_output=True)
        table: Json = json.loads(command.read_all())
    return table


class Dataset(ds.FileSystemDataset):  # type: ignore[misc]  # pyarrow has no type hints
    """A table that can be scanned any number of times, also at once, and can be pickled. tfarrow.dataset makes one."""

    def __init__(self, table: Json, flags: Json, schema: pa.Schema, shuffle_buffer: object) -> None:
        # DuckDB pushes columns and filters only into a pyarrow Dataset. But pyarrow's C++ code does not know of the
        # methods below. Where it scans by itself it finds this one file, and fails with its name rather than give no rows.
        file_format = ds.IpcFileFormat()
        super().__init__([file_format.make_fragment(_UNSUPPORTED, fs.LocalFileSystem())], schema, file_format)
        self._table = table  # the JSON form of Go's dataset.Table
        self._flags = flags
        self._shuffle_buffer = shuffle_buffer

    def __reduce__(self) -> tuple[object, ...]:
        return Dataset, (self._table, self._flags, self.schema, self._shuffle_buffer)

    @property
    def spec(self) -> Json | None:
        """The spec in its JSON form. Give it to a later call to spare the inference."""
        spec: Json | None = copy.deepcopy(self._table["spec"])
        return spec

    def count_rows(self, filter: ds.Expression | None = None) -> int:
        """Returns the number of rows. Without a filter they are counted only once."""
        if filter is not None:
            return sum(batch.num_rows for batch in self.to_batches([], filter))
        if any(each["rows"] is None for each in self._table["inputs"]):
            self._table = _print_table("--print-counted-table", [], self._flags | {"table": self._table})
        return sum(each["rows"] for each in self._table["inputs"])

    def head(self, num_rows: int, columns: Columns = None, filter: ds.Expression | None = None) -> pa.Table:
        """Returns the first rows, and reads little more than those."""
        if num_rows < 0:
            raise Error(f"num_rows must not be negative, not {num_rows}")
        pieces = []
        with contextlib.closing(self.to_batches(columns, filter)) as batches:
            while num_rows > 0 and (batch := next(batches, None)) is not None:
                pieces.append(batch[:num_rows])
                num_rows -= batch.num_rows
        return pa.Table.from_batches(pieces, self._schema_of(columns))

    def to_table(self, columns: Columns = None, filter: ds.Expression | None = None) -> pa.Table:
        """Returns all that to_batches yields."""
        return self.scanner(columns, filter).to_reader().read_all()

    def to_batches(self, columns: Columns = None, filter: ds.Expression | None = None) -> Generator[pa.RecordBatch, None, None]:
        """Yields the named columns of the rows that pass the filter, in bounded memory."""
        names = self._schema_of(columns).names
        if filter is None:
            return self._scan(names, self._table["inputs"])
        decoded = self._scan(self._columns_for(names, filter), self._inputs_for(filter))
        return (kept for table in _joined(decoded) for kept in table.filter(filter).select(names).to_batches())

    def scanner(self, columns: Columns = None, filter: ds.Expression | None = None, **options: object) -> "_Scanner":
        """Is for DuckDB, which gives no other options."""
        if options:
            self._refuse()
        schema = self._schema_of(columns)
        return _Scanner(lambda: pa.RecordBatchReader.from_batches(schema, self.to_batches(schema.names, filter)))

    def to_polars(self) -> "polars.LazyFrame":
        """Returns a LazyFrame, whose queries read only the columns and the folders that they need."""
        from . import _polars

        return _polars.lazy_frame(self.schema, self._table["inputs"], self._scan)

    def loader(
        self, batch_size: int, columns: Columns = None, shuffle: bool = True, seed: int = 0, epoch: int = 0,
        shard: tuple[int, int] = (0, 1), start: int = 0, drop_last: bool = True, fill: Mapping[str, object] | None = None,
        shuffle_buffer: int | str | None = None,
    ) -> "Loader":
        """Returns one epoch of batches for training, each a dict of numpy arrays.

        Args:
            batch_size: the rows of a batch.
            columns: the columns to read. By default all are read.
            shuffle: whether to give the rows in a random order. seed and epoch choose it, and all shards need the same.
            shard: (i, n) for part i of n equally long parts of the rows.
            start: how many batches to leave out, as to resume an epoch.
            drop_last: whether to leave out the rows that fill no batch. With False the shards have every row between them.
            fill: by column, the value that pads its lists and stands for its nulls.
            shuffle_buffer: the memory to mix rows in, as bytes or as text like "1GiB". By default it is 256 MiB.
        """
        from ._loader import Loader

        buffer = self._shuffle_buffer if shuffle_buffer is None else shuffle_buffer
        order = {"shuffle": True, "seed": operator.index(seed) % 2**64, "shuffle_buffer": buffer} if shuffle else {}
        return Loader(self, self._schema_of(columns), batch_size, order, epoch, shard, start, drop_last, {} if fill is None else fill)

    def to_torch(self, batch_size: int, *args: Any, **kwargs: Any) -> "TorchLoader":
        """Returns loader as a PyTorch IterableDataset, with the same arguments. By default the shard is that of torch.distributed."""
        from . import _torch

        if len(args) < 5 and kwargs.get("shard") is None:
            kwargs["shard"] = _torch.own_shard()
        return _torch.TorchLoader(self.loader(batch_size, *args, **kwargs))

    def _refuse(self, *args: object, **kwargs: object) -> NoReturn:
        raise Error(_UNSUPPORTED)

    def _scan(self, names: list[str], inputs: list[Json] | None, **flags: object) -> Generator[pa.RecordBatch, None, None]:
        table = self._table | {"columns": list(dict.fromkeys(names)), "inputs": self._table["inputs"] if inputs is None else inputs}
        with _reader.start([], self._flags | flags | {"table": table}) as reader:
            # DuckDB takes the schema on trust, and would crash at other columns.
            assert reader.schema.names == table["columns"], reader.schema.names
            yield from reader

    def _schema_of(self, columns: Columns) -> pa.Schema:
        if columns is None:
            return self.schema
        if isinstance(columns, Mapping):
            raise TypeError("columns must be names, and not a dict of expressions")
        names = [columns] if isinstance(columns, str) else list(columns)
        for name in names:
            if self.schema.get_field_index(name) < 0:
                raise Error(f"there is no column {name!r}; the columns are {self.schema.names}")
        if len(set(names)) < len(names):
            raise Error(f"a column is named twice in {names}")
        return self.schema if names == self.schema.names else pa.schema(map(self.schema.field, names))

    def _columns_for(self, names: list[str], filter: ds.Expression) -> list[str]:
        """Adds the columns that a filter reads. pyarrow does not tell, so this tries which ones it cannot do without."""
        text = str(filter)
        if "FieldPath(" in text:  # it gives a column by its position
            return list(self.schema.names)
        named = [field for field in self.schema if field.name in text]
        return names + [field.name for field in named if not _binds(filter, [other for other in named if other is not field])]

    def _inputs_for(self, filter: ds.Expression) -> list[Json]:
        """Returns the inputs whose key=value folders allow a row to pass the filter."""
        allowed = {fragment.path for fragment in self._folders.get_fragments(filter)}
        return [each for each in self._table["inputs"] if _folder_name(each) in allowed]

    @functools.cached_property
    def _folders(self) -> ds.Dataset:
        """Has a fragment for each set of values that folders give. No fragment is ever opened."""
        guarantees = {}
        for name, each in {_folder_name(each): each for each in self._table["inputs"]}.items():
            guarantees[name] = ds.scalar(True)
            for column, value in each["constants"].items():
                scalar = pa.scalar(value, self.schema.field(column).type)
                guarantees[name] &= ds.field(column) == scalar if scalar.is_valid else ds.field(column).is_null()
        partitions = list(guarantees.values())
        return ds.FileSystemDataset.from_paths(list(guarantees), self.schema, ds.IpcFileFormat(), fs.LocalFileSystem(), partitions)

    filter = take = sort_by = join = join_asof = replace_schema = get_fragments = _refuse


class _Scanner:
    """Has the one method of pyarrow's Scanner that DuckDB calls."""

    def __init__(self, to_reader: Callable[[], pa.RecordBatchReader]) -> None:
        self.to_reader = to_reader

    to_table = to_batches = scan_batches = head = take = count_rows = Dataset._refuse


def _joined(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.Table]:
    """Joins small batches, since pyarrow takes longer to set up a filter than to apply it to a few narrow columns."""
    waiting: list[pa.RecordBatch] = []
    size = 0
    for batch in batches:
        if size + batch.get_total_buffer_size() > _JOINED_BYTES and waiting:
            yield pa.Table.from_batches(waiting).combine_chunks()
            waiting = []
            size = 0
        waiting.append(batch)
        size += batch.get_total_buffer_size()
    if waiting:
        yield pa.Table.from_batches(waiting).combine_chunks()


def _folder_name(each: Json) -> str:
    return json.dumps(each["constants"]).encode().hex()


def _binds(filter: ds.Expression, fields: list[pa.Field]) -> bool:
    try:
        ds.InMemoryDataset([], schema=pa.schema(fields)).scanner(filter=filter)
    except pa.ArrowInvalid:
        return False
    return True
