"""Measures how the commands scale with cores and with input, on the data that bench.py wrote.

    python scaling.py BIN_DIR [DATASET...]

Needs Linux, with perf, taskset and GNU time. Prints a Markdown table.
"""

import argparse
import pathlib
import statistics
import subprocess
import tempfile
from collections.abc import Sequence

Command = Sequence[str | pathlib.Path]

DATASETS = ["tabular", "shuffled", "gzip", "sequences", "embeddings", "images", "pixels", "text", "pairs"]

# A sample belongs to a stage that one goroutine runs if its stack has one of these functions.
# The first that matches has it, so the kernel's write is not counted again for its caller.
STAGES = {
    "Kernel's write": "vfs_write",  # also matches vfs_writev
    "Reading turn": "tfrecord.(*Reader).ReadBlock",
    "Consumer": "run.(*Runner).convertGroup",
    "Parquet output": "pqwrite.(*Writer).writeGroups",
}


def measure(command: Command, out: pathlib.Path, runs: int) -> tuple[float, float]:
    """The medians of the seconds and the peak megabytes."""
    results = []
    for _ in range(runs):
        out.unlink(missing_ok=True)
        timed = subprocess.run(["time", "-f", "%e %M", *command], check=True, capture_output=True, text=True)
        results.append([float(number) for number in timed.stderr.split()[-2:]])
    return statistics.median(r[0] for r in results), statistics.median(r[1] for r in results) / 1024


def serial_shares(command: Command, out: pathlib.Path) -> list[float]:
    out.unlink(missing_ok=True)
    profile = out.with_name("perf.data")
    subprocess.run(["perf", "record", "-q", "-g", "-F", "2000", "-o", profile, "--", *command], check=True)
    text = subprocess.run(["perf", "script", "-F", "ip,sym", "-i", profile], check=True, capture_output=True, text=True).stdout
    stacks = [stack for stack in text.split("\n\n") if stack.strip()]
    stages = [next((stage for stage, function in STAGES.items() if function in stack), None) for stack in stacks]
    return [stages.count(stage) / len(stacks) for stage in STAGES]


def row(tool: pathlib.Path, folder: pathlib.Path, out: pathlib.Path) -> str:
    files = sorted(folder.glob("*.tfrecord"))
    flags: Command = [tool, "--quiet", "--spec", folder / "spec.json", "-o", out]
    one, _ = measure(["taskset", "-c", "0", *flags, "--workers", "1", *files], out, 5)
    two, peak = measure(["taskset", "-c", "0,1", *flags, "--workers", "2", *files], out, 5)
    tenfold, tenfold_peak = measure(["taskset", "-c", "0,1", *flags, "--workers", "2", *files * 10], out, 1)
    shares = " | ".join(f"{share:.1%}" for share in serial_shares([*flags, *files], out))
    return f"| {folder.name} | {tool.name} | {shares} | {one / two:.1f} | {tenfold / two:.1f} | {peak:.0f}, {tenfold_peak:.0f} |"


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("bin", type=pathlib.Path)
    parser.add_argument("names", nargs="*", default=DATASETS)
    parser.add_argument("--data", type=pathlib.Path, default=pathlib.Path.home() / ".cache/tfarrow/bench")
    options = parser.parse_args()
    headings = ["Dataset", "Command", *STAGES, "Speed-up, 1 to 2 cores", "Time, 10x input", "Peak MB, 1x and 10x"]
    print(f"| {' | '.join(headings)} |")
    print("|---" * len(headings) + "|")
    for name in options.names:
        for tool in "tf2arrow", "tf2parquet":
            with tempfile.TemporaryDirectory(dir="/dev/shm") as scratch:
                print(row(options.bin / tool, options.data / name, pathlib.Path(scratch, "out")), flush=True)
