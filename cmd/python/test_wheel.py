"""The wheel, and docs/python.md with it installed."""

import os
import re
import shlex
import shutil
import subprocess
import sys
import textwrap
import zipfile

import pyarrow.parquet as pq
from support import BIN, ROOT, SPARK_CONF, Case

SAMPLE = ROOT / "testdata/sample/train.tfrecord"
SAMPLE_ROWS = 100
COMMANDS = ("tf2arrow", "tf2parquet", "parquet2tf")


class Wheel(Case):
    """The wheels hold scripts that run the real commands, which spares packing those. .ci/check-install tests a real wheel."""

    def setUp(self):
        super().setUp()
        for command in COMMANDS:
            for name in command, f"{command}.exe":
                self.write(f"commands/{name}", f'#!/bin/sh\nexec {shlex.quote(str(BIN / command))} "$@"\n'.encode())
            # Those of another installation are on PATH, and must not be taken.
            self.write(f"other/{command}", b"#!/bin/sh\necho the wrong command >&2; exit 1\n").chmod(0o755)
        (self.dir / "dist").mkdir()
        shutil.copytree(ROOT / "testdata/sample", self.dir / "testdata/sample")
        self.env = os.environ | {"PATH": f"{self.dir / 'other'}{os.pathsep}{os.environ['PATH']}", "PYTHONPATH": ""}

    def output(self, *command, **env):
        result = subprocess.run(command, cwd=self.dir, env=self.env | env, capture_output=True, text=True)
        self.assertEqual(result.returncode, 0, f"{command}\n{result.stdout}\n{result.stderr}")
        return result.stdout

    def build(self, version, platform):
        return self.output(sys.executable, ROOT / ".ci/build_wheel.py", version, platform, "commands", "dist").strip()

    def build_for_this_machine(self):
        return self.dir / "dist" / self.build("v0.1.0", "/".join(self.output("go", "env", "GOOS", "GOARCH").split()))

    def install(self):
        """Installs the wheel into an environment that is not activated, and returns its Python."""
        self.output(sys.executable, "-m", "venv", "--system-site-packages", "--without-pip", "an env")
        python = self.dir / "an env/bin/python"
        self.output(python, "-m", "pip", "install", "--no-index", self.build_for_this_machine())
        return python

    def test_every_platform(self):
        pip_platforms = {"linux/amd64": ["manylinux2014_x86_64", "musllinux_1_1_x86_64"], "linux/arm64": ["manylinux2014_aarch64"],
                         "darwin/amd64": ["macosx_12_0_x86_64"], "darwin/arm64": ["macosx_14_0_arm64"], "windows/amd64": ["win_amd64"]}
        for platform in (ROOT / ".ci/platforms").read_text().split():
            self.build("v1.2.0", platform)
        for platform, tags in pip_platforms.items():
            for tag in tags:
                with self.subTest(tag):
                    self.output(sys.executable, "-m", "pip", "download", "--no-index", "--no-deps", "--find-links", "dist",
                                "--platform", tag, "--dest", tag, "tfarrow==1.2.0")
                    [picked] = (self.dir / tag).iterdir()
                    self.assertEqual(picked.name, self.build("v1.2.0", platform))
                    with zipfile.ZipFile(picked) as wheel:
                        modes = {entry.filename: entry.external_attr >> 16 & 0o777 for entry in wheel.infolist()}
                    suffix = ".exe" if platform.startswith("windows") else ""
                    self.assertEqual({name: mode for name, mode in modes.items() if ".data/" in name},
                                     {f"tfarrow-1.2.0.data/scripts/{command}{suffix}": 0o755 for command in COMMANDS})
                    self.assertLessEqual({"tfarrow/__init__.py", "tfarrow/py.typed", "tfarrow_spark.py"}, modes.keys())
        self.assertEqual(len(os.listdir(self.dir / "dist")), len(pip_platforms))
        self.assertEqual(self.build("v1.2.0", "freebsd/amd64"), "")

    def test_versions(self):
        for release, want in {"v1.2.0": "1.2.0", "1.2": "1.2", "v1.2.0-rc.1": "1.2.0rc1", "v1.2.0-4-gabc": "1.2.0+4.gabc",
                              "nightly": "0+nightly", "0fc79ee": "0+0fc79ee"}.items():
            self.assertEqual(self.build(release, "windows/amd64"), f"tfarrow-{want}-py3-none-win_amd64.whl")

    def test_installed_with_target(self):
        self.output(sys.executable, "-m", "pip", "install", "--no-index", "--no-deps", "--target", "site", self.build_for_this_machine())
        script = textwrap.dedent("""
            import tfarrow, tfarrow_spark
            print(tfarrow.read("testdata/sample/train.tfrecord").read_all().num_rows, tfarrow_spark._find_in_wheel("tf2parquet"))""")
        self.assertEqual(self.output(sys.executable, "-c", script, PYTHONPATH="site"), f"100 {self.dir.resolve()}/site/bin/tf2parquet\n")

    def test_spark_finds_the_wheels_commands(self):
        conf = SPARK_CONF | {"spark.master": "local[1]"}
        self.write("conf/spark-defaults.conf", "".join(f"{key} {value}\n" for key, value in conf.items()).encode())
        self.output(self.install(), "-m", "tfarrow_spark", SAMPLE, "-o", "out/", SPARK_CONF_DIR=str(self.dir / "conf"))
        self.assertEqual(pq.read_table(self.dir / "out").num_rows, SAMPLE_ROWS)

    def test_the_manual(self):
        page = (ROOT / "docs/python.md").read_text()
        release, install = re.search(r"```sh\n(.*?)```", page, re.DOTALL)[1].splitlines()
        self.assertRegex(release, r"^\.ci/release v0\.1\.0 dist ")
        self.build_for_this_machine()
        self.output(sys.executable, "-m", "venv", "--system-site-packages", "--without-pip", "env")
        self.output("bash", "-c", f"source env/bin/activate && {install}", PIP_NO_INDEX="1")
        self.assertIn("tf2parquet", self.output("env/bin/tf2parquet", "--version"))

        examples = re.findall(r"```python\n([^`]*)```\n\n```text\n([^`]*)```", page)
        self.assertEqual(len(examples), page.count("```python"))
        for code, shown in examples:
            with self.subTest(code):
                self.assertEqual(self.output("env/bin/python", "-c", code), shown)
