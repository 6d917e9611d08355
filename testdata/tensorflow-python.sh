#!/usr/bin/env bash
# Installs TensorFlow and the readers from conda-forge on first use, and prints the path of their Python.
set -euo pipefail
prefix=${XDG_CACHE_HOME:-$HOME/.cache}/tfarrow/tf
if [ ! -x "$prefix/bin/python" ]; then
  micromamba create -y -q -p "$prefix" -c conda-forge python=3.12 tensorflow-cpu=2.19 tensorflow-metadata pyarrow=23 python-duckdb polars >&2
fi
echo "$prefix/bin/python"
