"""Turns a spec that is a Python value into the JSON form. It is the command that checks it.

TensorFlow's feature objects are known by their class names and fields, so TensorFlow is never imported.
"""

import base64
import json
from collections.abc import Mapping
from typing import Any

_KINDS = {"FixedLenFeature": "fixed_len", "VarLenFeature": "var_len", "FixedLenSequenceFeature": "fixed_len_sequence",
          "RaggedFeature": "ragged", "SparseFeature": "sparse"}
_PARTITIONS = {"RowSplits": "row_splits", "RowLengths": "row_lengths", "RowStarts": "row_starts", "RowLimits": "row_limits",
               "ValueRowIds": "value_rowids", "UniformRowLength": "uniform_row_length"}
# TensorFlow's fields, and their names in the JSON form.
_FIELDS = {"dtype": "dtype", "shape": "shape", "default_value": "default", "allow_missing": "allow_missing", "value_key": "value_key",
           "partitions": "partitions", "row_splits_dtype": "row_splits_dtype", "index_key": "index_keys", "size": "size",
           "already_sorted": "already_sorted"}
# TensorFlow takes a bare value for each of these lists.
_LISTS = ("shape", "index_keys", "size")


def as_json(spec: Any, record_format: object) -> object:
    """Returns the JSON form of a dict in that form, of a dict of feature objects, or of a pair of those.

    The second dict of a pair has the feature lists, or the features of the items if record_format is one for ranking.
    """
    if not isinstance(spec, Mapping):
        if len(spec) != 2 or not all(isinstance(part, Mapping | None) for part in spec):
            raise TypeError("a spec must be a path, a dict, or a pair of dicts")
        context, second = spec
        section = "example_features" if str(record_format).startswith("ranking") else "feature_lists"
        spec = {"format": record_format or "sequence_example", "features": _features(context), section: _features(second)}
    elif any(hasattr(value, "dtype") for value in spec.values()):
        spec = {"features": _features(spec)}
    # NaN and the infinities become strings.
    return json.loads(json.dumps(dict(spec), default=_plain_value), parse_constant=str)


def _class_of(value: object, names: Mapping[str, str]) -> str | None:
    """Returns our name for the value's class, or for one of its bases."""
    return next((names[base.__name__] for base in type(value).__mro__ if base.__name__ in names), None)


def _features(features: Mapping[str, object] | None) -> list[dict[str, Any]]:
    return [_feature(name, feature) for name, feature in (features or {}).items()]


def _feature(name: str, feature: object) -> dict[str, Any]:
    kind = _class_of(feature, _KINDS)
    if kind is None:
        raise TypeError(f"the feature {name!r} must be one of tf.io's {', '.join(_KINDS)}, not {type(feature).__name__}")
    fields = {ours: getattr(feature, theirs) for theirs, ours in _FIELDS.items() if getattr(feature, theirs, None) is not None}
    for field in fields.keys() & {"dtype", "row_splits_dtype"}:  # each is TensorFlow's, numpy's, or a name
        fields[field] = getattr(fields[field], "name", None) or getattr(fields[field], "__name__", fields[field])
    if fields.get("row_splits_dtype") == "int32":  # the default
        del fields["row_splits_dtype"]
    for field in fields.keys() & _LISTS:
        is_bare = isinstance(fields[field], str) or not hasattr(fields[field], "__len__")
        fields[field] = [fields[field]] if is_bare else list(fields[field])
    if "default" in fields:
        fields["default"] = _without_bools(fields["default"])
    if "partitions" in fields:
        fields["partitions"] = [{_class_of(each, _PARTITIONS) or type(each).__name__: each[0]} for each in fields["partitions"]]
    return {"name": name, "kind": kind} | fields


def _without_bools(default: object) -> object:
    """TensorFlow takes True for 1, which the JSON form does not."""
    while hasattr(default, "numpy") or hasattr(default, "tolist"):
        default = _plain_value(default)
    if isinstance(default, list | tuple):
        return [_without_bools(each) for each in default]
    return int(default) if isinstance(default, bool) else default


def _plain_value(value: object) -> object:
    if isinstance(value, bytes):
        return {"base64": base64.b64encode(value).decode()}
    if hasattr(value, "numpy"):  # a tensor
        return value.numpy()
    if hasattr(value, "tolist"):  # numpy's arrays and numbers
        return value.tolist()
    raise TypeError(f"a spec cannot hold a {type(value).__name__}")
