"""Turns Arrow batches into numpy arrays: fixed shapes as they are, and lists padded beside a mask."""

import collections
import contextlib
import dataclasses
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import numpy.typing as npt
import pyarrow as pa

from ._error import Error

Array = npt.NDArray[Any]
Batch = dict[str, Array]

_PICTURE = pa.struct({"bytes": pa.binary(), "path": pa.string()})
# These become object arrays, which have None for a null. They are padded with these values.
_TEXT = {pa.string(): "", pa.binary(): b""}


@dataclasses.dataclass(frozen=True)
class _Leaf:
    """The values of a column, or of one field of a struct, below all their lists."""

    name: str
    fields: tuple[int, ...]  # which one to take of each struct on the way down
    kind: pa.DataType
    has_mask: bool


def _leaves(name: str, kind: pa.DataType, fields: tuple[int, ...] = (), has_mask: bool = False) -> Iterator[_Leaf]:
    if kind == _PICTURE:
        yield _Leaf(name, (*fields, 0), pa.binary(), has_mask)
    elif pa.types.is_struct(kind):
        for i, field in enumerate(kind):
            yield from _leaves(f"{name}/{field.name}", field.type, (*fields, i), has_mask)
    elif pa.types.is_nested(kind):
        yield from _leaves(name, kind.field(0).type, fields, has_mask or not pa.types.is_fixed_size_list(kind))
    else:
        yield _Leaf(name, fields, kind, has_mask)


class Converter:
    """Converts the batches of one schema. fill is as for Dataset.loader."""

    def __init__(self, schema: pa.Schema, fill: Mapping[str, object]) -> None:
        if not isinstance(fill, Mapping):
            raise TypeError(f'fill must be a dict by column, such as {{"price": 0}}, not {fill!r}')
        self._leaves: list[tuple[int, _Leaf, pa.Scalar | None]] = []
        names: list[str] = []
        for column, field in enumerate(schema):
            for leaf in _leaves(field.name, field.type):
                self._leaves.append((column, leaf, _filler(leaf, fill.get(leaf.name, fill.get(field.name)))))
                names += [leaf.name, f"{leaf.name}/mask"] if leaf.has_mask else [leaf.name]
        if repeated := [name for name, count in collections.Counter(names).items() if count > 1]:
            raise Error(f"two arrays of a batch would be named {repeated[0]!r}; rename a column, or leave one out")
        if unknown := fill.keys() - {*schema.names, *(leaf.name for _, leaf, _ in self._leaves)}:
            raise Error(f"fill names {min(unknown)!r}, which is not among the columns {schema.names}")

    def convert(self, batch: pa.RecordBatch) -> Batch:
        """Returns arrays that are the caller's to change."""
        arrays = {}
        for column, leaf, filler in self._leaves:
            arrays[leaf.name], mask = _to_numpy(batch.column(column), leaf, filler)
            if mask is not None:
                arrays[f"{leaf.name}/mask"] = mask
        return arrays


def _filler(leaf: _Leaf, value: object) -> pa.Scalar | None:
    """Returns a value of fill in the leaf's type."""
    if value is None:
        return None
    with contextlib.suppress(pa.ArrowException, OverflowError, TypeError):
        filler = pa.scalar(bool(value) if leaf.kind == pa.bool_() else value, leaf.kind)
        if filler.as_py() == value or pa.types.is_floating(leaf.kind) or leaf.kind in _TEXT:
            return filler
    raise Error(f"fill gives {value!r} for {leaf.name!r}, whose type {leaf.kind} cannot hold it")


def _to_numpy(array: pa.Array, leaf: _Leaf, filler: pa.Scalar | None) -> tuple[Array, Array | None]:
    """Returns a leaf's values in a column, and their mask if there is a list above them.

    It goes down level by level. The mask spans the dimensions up to the innermost list so far, and
    the array has its true places in order, each with the fixed dimensions below. For a list of pairs:

        [[[1, 2], [3, 4]], [[5, 6]]]    mask [[True, True], [True, False]]    shape (3, 2)    array [1, 2, 3, 4, 5, 6]
    """
    mask = None
    shape: tuple[int, ...] = (len(array),)
    fields = iter(leaf.fields)
    while array.type.num_fields:
        if isinstance(array, pa.StructArray):
            array = array.flatten()[next(fields)]
        elif isinstance(array, pa.FixedSizeListArray):
            shape += (array.type.list_size,)
            array = _items(array)
        else:
            offsets = array.offsets.to_numpy()
            lengths = _pad(np.diff(offsets).reshape(shape), mask, 0)
            mask = np.arange(lengths.max(initial=0)) < lengths[..., None]
            array = array.values[offsets[0]:offsets[-1]]  # a map has no flatten
            shape = (len(array),)

    if array.null_count and filler is not None:
        array = array.fill_null(filler)
    elif array.null_count and leaf.kind not in _TEXT:
        raise Error(f"{leaf.name!r} is null in some rows; say what stands for that, as in fill={{{leaf.name!r}: 0}}")
    values = array.to_numpy(zero_copy_only=False, writable=True).reshape(shape)
    if mask is None:
        return values, None
    return _pad(values, mask, _TEXT.get(leaf.kind, 0) if filler is None else filler.as_py()), mask


def _items(array: pa.FixedSizeListArray) -> pa.Array:
    """Returns the items of all the lists. Those of a null list are null, where flatten would leave them out."""
    size = array.type.list_size
    items = array.values.slice(array.offset * size, len(array) * size)
    if array.null_count:
        is_null = np.repeat(array.is_null().to_numpy(zero_copy_only=False), size)
        items = items.take(pa.array(np.arange(len(items)), mask=is_null))
    return items


def _pad(values: Array, mask: Array | None, padding: object) -> Array:
    if mask is None:
        return values
    padded = np.empty(mask.shape + values.shape[1:], values.dtype)
    padded.fill(padding)  # np.full would drop the zero bytes at the end of a bytes value
    padded[mask] = values
    return padded
