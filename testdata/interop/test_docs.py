"""Runs the manual's examples, compares their output with what the pages show, and follows the pages' links.

A page's examples run from top to bottom, in a scratch folder that has testdata/ and cmd/ as a clone does:

- In a console block, a line that starts with "$ " is a command, which may go on after a backslash. The lines below it
  are its standard output and error. It must succeed, unless it has the comment "# fails".
- A python, sql (for DuckDB) or go block is run if a text block follows it at once, which is then its output.
  In docs/recipes.md it is run even with no output shown.
- Any other block, such as sh, is only an illustration.

Times and sizes may differ. An s3:// bucket is made in a MinIO on 127.0.0.1. Only docs/spark.md takes long, since it starts Spark.
To write the real output into some pages, or into all if none is named, run this and read the git diff:

    TFARROW_BIN=DIR python testdata/interop/test_docs.py docs/spec.md README.md
"""

import dataclasses
import os
import pathlib
import re
import subprocess
import sys
import tempfile

from support import MASTER, ROOT, SPARK_CONF, Case, duck, minio

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
RECIPES = ROOT / "docs/recipes.md"

BLOCK = re.compile(r"^```(?P<language>\w*)\n(?P<code>.*?)^```\n", re.DOTALL | re.MULTILINE)
OUTPUT_BLOCK = re.compile(r"\n```text\n(?P<output>.*?)^```\n", re.DOTALL | re.MULTILINE)
COMMAND = re.compile(r"^\$ (?P<command>(?:.*\\\n)*.*)\n(?P<output>(?:(?!\$ ).*\n)*)", re.MULTILINE)
TIME_OR_SIZE = re.compile(r"\b\d+(\.\d+)? ?(ms|s|B|[kKMG]i?B)\b")


@dataclasses.dataclass
class Example:
    language: str
    code: str
    shown: slice | None  # where the page has its output, if it shows any


def find_examples(page, text):
    for block in BLOCK.finditer(text):
        language = block["language"]
        if language == "console":
            for command in COMMAND.finditer(text, *block.span("code")):
                yield Example(language, command["command"], slice(*command.span("output")))
        elif language in ("python", "sql", "go"):
            output = OUTPUT_BLOCK.match(text, block.end())
            if output:
                yield Example(language, block["code"], slice(*output.span("output")))
            elif page == RECIPES:
                yield Example(language, block["code"], None)


def comparable(output):
    """The output without what may differ: times, sizes, and spaces at the end of a line."""
    return [TIME_OR_SIZE.sub("<amount>", line).rstrip() for line in output.splitlines()]


def aligned(rows):
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "".join("  ".join(map(str.ljust, row, widths)).rstrip() + "\n" for row in rows)


class Scratch:
    """The folder in which one page's examples run."""

    def __init__(self, folder):
        self.folder = pathlib.Path(folder)
        for name in "testdata", "cmd":
            (self.folder / name).symlink_to(ROOT / name)
        private = self.folder / ".private"  # hidden, so that no example lists it
        private.mkdir()
        self.private = private
        conf = SPARK_CONF | {"spark.master": MASTER}
        (private / "spark-defaults.conf").write_text("".join(f"{key} {value}\n" for key, value in conf.items()))
        # Importing support has pointed both SDKs at 127.0.0.1 in os.environ, so no example can reach a real bucket.
        self.env = os.environ | {
            "SPARK_CONF_DIR": str(private), "HF_HOME": str(private / "huggingface"), "LC_ALL": "C", "PYTHONDONTWRITEBYTECODE": "1",
            "PYTHONPATH": os.pathsep.join([str(ROOT / "cmd/spark"), str(ROOT / "cmd/python")]),
        }

    def run(self, example):
        """Returns the example's output."""
        for bucket in re.findall(r"s3://([a-z0-9-]+)", example.code):
            minio().create_dir(bucket)
        match example.language:
            case "sql":
                return self.query(example.code)
            case "python":
                return self.execute([sys.executable, "-c", example.code])
            case "go":
                return self.execute([self.build(example.code), "testdata/sample/train.tfrecord"])
        command = ["bash", "-eo", "pipefail", "-c", example.code]
        return self.execute(command, stderr=subprocess.STDOUT, should_fail="# fails" in example.code)

    def execute(self, command, stderr=subprocess.PIPE, should_fail=False):
        result = subprocess.run(command, cwd=self.folder, env=self.env, encoding="utf-8", timeout=600,
                                stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=stderr)
        failed = result.returncode != 0
        if failed != should_fail:
            raise AssertionError(f"{command[-1]}\nended with status {result.returncode}, and a command must fail "
                                 f"if and only if it has the comment '# fails':\n{result.stdout}{result.stderr or ''}")
        return result.stdout

    def build(self, program):
        source = self.private / "main.go"
        source.write_text(program)
        subprocess.run(["go", "build", "-C", ROOT, "-o", self.private / "program", source], check=True)
        return self.private / "program"

    def query(self, statement):
        """Returns the result as a table of DuckDB's own text for each value."""
        assert "://" not in statement, "DuckDB does not know of the tests' MinIO, so a query may read only local files"
        with duck() as connection:
            connection.execute("SET file_search_path = ?", [str(self.folder)])
            result = connection.sql(statement)
            rows = result.project("coalesce(COLUMNS(*)::VARCHAR, 'NULL')").fetchall()
            return aligned([result.columns, *rows])


def run_examples(page, text):
    """Runs all of a page's examples. Returns those that show their output, each with its real output."""
    with tempfile.TemporaryDirectory() as folder:
        scratch = Scratch(folder)
        results = [(example, scratch.run(example)) for example in find_examples(page, text)]
    return [(example, output) for example, output in results if example.shown]


def refresh(page):
    """Writes the real output into the page, wherever it differs in more than times and sizes."""
    before = page.read_text()
    text = before
    for example, output in reversed(run_examples(page, before)):
        if comparable(output) != comparable(text[example.shown]):
            lines = "".join(line.rstrip() + "\n" for line in output.splitlines())
            text = text[:example.shown.start] + lines + text[example.shown.stop:]
    if text != before:
        page.write_text(text)
        print("refreshed", page.relative_to(ROOT))


def prose(page):
    return BLOCK.sub("", page.read_text())


def anchors(page):
    """The anchors that GitHub gives to a page's headings."""
    headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


class Manual(Case):
    maxDiff = None

    def test_examples_print_what_the_pages_show(self):
        languages = set()
        for page in PAGES:
            name = str(page.relative_to(ROOT))
            text = page.read_text()
            with self.subTest(name):
                for example, output in run_examples(page, text):
                    languages.add(example.language)
                    with self.subTest(name, code=example.code):
                        self.assertEqual(comparable(text[example.shown]), comparable(output),
                                         f"if the + lines are right, run: python testdata/interop/test_docs.py {name}")
        self.assertEqual(languages, {"console", "python", "sql", "go"})

    def test_links_lead_somewhere(self):
        for page in PAGES:
            for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose(page)):
                with self.subTest(page.name, link=path, anchor=anchor):
                    target = page.parent / path if path else page
                    self.assertTrue(target.exists())
                    if anchor:
                        self.assertIn(anchor, anchors(target))

    def test_the_readmes_first_command(self):
        command = BLOCK.search((ROOT / "README.md").read_text())["code"].splitlines()[0]
        self.assertIn("-o train.parquet", command)
        subprocess.run(command.replace("-o train.parquet", '-o "$OUT"'), shell=True, check=True, cwd=ROOT,
                       env=os.environ | {"OUT": str(self.dir / "train.parquet")})
        self.assertEqual(duck().read_parquet(str(self.dir / "train.parquet")).count("*").fetchone(), (100,))


if __name__ == "__main__":
    for chosen in [pathlib.Path(name).resolve() for name in sys.argv[1:]] or PAGES:
        refresh(chosen)
