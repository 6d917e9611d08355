"""A dataset as a polars LazyFrame. polars trusts its source with the columns, the predicate and the limit."""

import contextlib
from collections.abc import Callable, Generator, Iterator
from typing import Any

import polars as pl
import pyarrow as pa
from polars.io.plugins import register_io_source

Inputs = list[dict[str, Any]]
Scan = Callable[[list[str], Inputs], Generator[pa.RecordBatch, None, None]]


def lazy_frame(schema: pa.Schema, all_inputs: Inputs, scan: Scan) -> pl.LazyFrame:
    """Returns a frame whose queries call scan with the columns and the inputs that they need."""
    types = pl.DataFrame(schema.empty_table()).schema

    def source(columns: list[str] | None, predicate: pl.Expr | None, limit: int | None, _: int | None) -> Iterator[pl.DataFrame]:
        names = schema.names if columns is None else columns
        predicate = pl.lit(True) if predicate is None else predicate
        # The limit counts the rows before the predicate, so no input can be left out under one.
        inputs = _allowed(all_inputs, predicate, types) if limit is None else all_inputs
        only_tested = [name for name in dict.fromkeys(predicate.meta.root_names()) if name not in names]
        with contextlib.closing(scan(names + only_tested, inputs)) as batches:
            while limit != 0 and (batch := next(batches, None)) is not None:
                if limit is not None:
                    batch = batch[:limit]
                    limit -= batch.num_rows
                yield pl.DataFrame(batch).filter(predicate).drop(only_tested)

    return register_io_source(source, schema=types)


def _allowed(inputs: Inputs, predicate: pl.Expr, types: pl.Schema) -> Inputs:
    """Leaves out the inputs whose key=value folders refute the predicate, or one of the conditions that it joins with &."""
    operands = predicate.meta.pop()
    if len(operands) == 2 and predicate.meta.eq(operands[1] & operands[0]):
        return _allowed(_allowed(inputs, operands[0], types), operands[1], types)
    names = set(predicate.meta.root_names())
    decided = [i for i, each in enumerate(inputs) if names and names <= each["constants"].keys()]
    if not decided:
        return inputs
    constants = pl.DataFrame([pl.Series(name, [inputs[i]["constants"][name] for i in decided]).cast(types[name]) for name in names])
    refuted = {i for i, passes in zip(decided, constants.select(predicate).to_series(), strict=True) if not passes}
    return [each for i, each in enumerate(inputs) if i not in refuted]
