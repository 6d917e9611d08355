"""An epoch of batches for training. The shards, the order and the skipping are Go's dataset.Epoch."""

import operator
from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING

import pyarrow as pa

from . import _arguments, _arrays
from ._error import Error

if TYPE_CHECKING:
    from ._dataset import Dataset


class Loader:
    """The batches of one shard in one epoch. Each iteration gives the same ones, until set_epoch is called."""

    def __init__(
        self, data: "Dataset", schema: pa.Schema, batch_size: int, order: Mapping[str, object],
        epoch: int, shard: tuple[int, int], start: int, drop_last: bool, fill: Mapping[str, object],
    ) -> None:
        self._data = data
        self._names = schema.names
        self._converter = _arrays.Converter(schema, fill)
        self._order = order  # the flags for shuffling, but for the epoch
        self._batch_size = _at_least(1, "batch_size", batch_size)
        self._shard, self._shards = _arguments.shard_numbers(shard)
        self._drop_last = bool(drop_last)
        self.epoch = _at_least(0, "epoch", epoch)
        self.start = _at_least(0, "start", start)
        if not 0 <= self._shard < self._shards:
            raise Error(f"there is no shard {self._shard} of {self._shards}; they are counted from 0")
        if self._shards > 1 or self.start > 0:
            data.count_rows()  # once, and not in each epoch and each worker

    def __len__(self) -> int:
        """Returns how many batches an iteration gives."""
        rows, left_over = divmod(self._data.count_rows(), self._shards)
        if not self._drop_last:
            rows += (self._shard < left_over) + self._batch_size - 1
        return max(0, rows // self._batch_size - self.start)

    def __iter__(self) -> Iterator[_arrays.Batch]:
        return self._share(0, 1)

    def set_epoch(self, epoch: int) -> None:
        """Chooses the epoch of the next iteration. Another epoch than the present one starts at its first batch."""
        if epoch != self.epoch:
            self.epoch = _at_least(0, "epoch", epoch)
            self.start = 0

    def _share(self, worker: int, workers: int) -> Iterator[_arrays.Batch]:
        """Returns the batches of one of several workers, which take them in turn."""
        flags = {"batch_size": self._batch_size, "shard": (self._shard, self._shards), "drop_last": self._drop_last,
                 "start_batch": self.start + worker, "stride": workers, "deterministic": True}
        if self._order:
            flags |= {**self._order, "epoch": self.epoch}
        return (self._converter.convert(batch) for batch in self._data._scan(self._names, None, **flags))


def _at_least(least: int, name: str, value: int) -> int:
    if operator.index(value) < least:
        raise Error(f"{name} must be at least {least}, not {value}")
    return operator.index(value)
