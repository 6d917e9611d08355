"""What the Python tests share. They find the commands in $TFARROW_BIN."""

import atexit
import contextlib
import decimal
import functools
import http.client
import os
import pathlib
import shutil
import socket
import struct
import subprocess
import sys
import tempfile
import time
import unittest

import duckdb
import pyspark
from pyarrow import fs
from pyspark.sql import Row, SparkSession

ROOT = pathlib.Path(__file__).resolve().parents[2]
BIN = pathlib.Path(os.environ["TFARROW_BIN"]).resolve()
sys.path += [str(ROOT / folder) for folder in ("testdata/conformance", "cmd/python", "cmd/spark")]

os.environ |= {
    "SPARK_LOCAL_IP": "127.0.0.1", "SPARK_HOME": os.path.dirname(pyspark.__file__), "PYSPARK_PYTHON": sys.executable,
    "PATH": os.pathsep.join([str(BIN), os.path.dirname(sys.executable), os.environ["PATH"]]),
    # For runs this short, the JVM's second compiler and its parallel collector cost more than they save.
    "JAVA_TOOL_OPTIONS": "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC",
    "HF_HUB_OFFLINE": "1", "HF_DATASETS_OFFLINE": "1", "HF_HUB_DISABLE_TELEMETRY": "1",
}


def free_address():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return f"127.0.0.1:{listener.getsockname()[1]}"


# Spark's workers inherit these, so that no SDK has any place to go but the MinIO of minio().
S3_ADDRESS, S3_KEY, S3_SECRET, S3_REGION = free_address(), "tfarrow-test", "made-up-secret", "test-1"
for name in [name for name in os.environ if name.startswith("AWS_")]:
    del os.environ[name]
os.environ |= {
    "AWS_ENDPOINT_URL": f"http://{S3_ADDRESS}", "AWS_ACCESS_KEY_ID": S3_KEY, "AWS_SECRET_ACCESS_KEY": S3_SECRET, "AWS_REGION": S3_REGION,
    "AWS_EC2_METADATA_DISABLED": "true", "AWS_CONFIG_FILE": os.devnull, "AWS_SHARED_CREDENTIALS_FILE": os.devnull,
    "STORAGE_EMULATOR_HOST": S3_ADDRESS,
}
MASTER = "local-cluster[2,1,1024]"
SPARK_CONF = {"spark.driver.host": "127.0.0.1", "spark.driver.bindAddress": "127.0.0.1", "spark.ui.enabled": "false",
              "spark.ui.showConsoleProgress": "false", "spark.sql.shuffle.partitions": "2", "spark.log.level": "OFF",
              "spark.hadoop.parquet.page.verify-checksum.enabled": "true"}


@functools.cache
def spark():
    """Returns the one session that the tests share. It has two executor processes."""
    session = SparkSession.builder.master(MASTER).config(map=SPARK_CONF).getOrCreate()
    atexit.register(session.stop)
    return session


@functools.cache
def minio():
    """Starts a MinIO on 127.0.0.1, and returns pyarrow's way to it."""
    folder = tempfile.mkdtemp()
    atexit.register(shutil.rmtree, folder)
    settings = {"MINIO_UPDATE": "off", "MINIO_BROWSER": "off", "MINIO_SITE_REGION": S3_REGION, "HOME": folder,
                "MINIO_ROOT_USER": S3_KEY, "MINIO_ROOT_PASSWORD": S3_SECRET}
    server = subprocess.Popen([shutil.which("minio"), "server", "--quiet", "--address", S3_ADDRESS, f"{folder}/data"],
                              env=settings, stdout=subprocess.DEVNULL)
    atexit.register(server.wait)
    atexit.register(server.kill)
    while not is_ready():
        assert server.poll() is None, "MinIO has ended"
        time.sleep(0.05)
    return fs.S3FileSystem(access_key=S3_KEY, secret_key=S3_SECRET, region=S3_REGION, endpoint_override=S3_ADDRESS, scheme="http",
                           allow_bucket_creation=True)


def is_ready():
    with contextlib.suppress(OSError), contextlib.closing(http.client.HTTPConnection(S3_ADDRESS)) as connection:
        connection.request("HEAD", "/minio/health/cluster")
        return connection.getresponse().status == 200
    return False


def duck():
    return duckdb.connect(config={"autoinstall_known_extensions": False})


def run(tool, *args):
    subprocess.run([BIN / tool, "--quiet", *args], check=True, stderr=subprocess.DEVNULL)


def exact(value):
    """Plain lists, with floats as their bits, so that NaN equals NaN and -0 differs from 0."""
    if isinstance(value, float):
        return struct.pack("<d", value) if value == value else "NaN"
    if isinstance(value, decimal.Decimal):  # Spark's uint64
        return int(value)
    if isinstance(value, dict):
        value = list(value.values())
    if isinstance(value, list | tuple | Row):
        return [exact(v) for v in value]
    return bytes(value) if isinstance(value, bytearray) else value


class Case(unittest.TestCase):
    def setUp(self):
        self.dir = pathlib.Path(self.enterContext(tempfile.TemporaryDirectory()))

    def write(self, name, data):
        (self.dir / name).parent.mkdir(parents=True, exist_ok=True)
        (self.dir / name).write_bytes(data)
        return self.dir / name

    def assert_rows(self, got, want):
        self.assertEqual(len(got), len(want))
        for i, (g, w) in enumerate(zip(exact(got), exact(want), strict=True)):
            self.assertTrue(g == w, f"row {i}: {g!r:.300}, want {w!r:.300}")
