"""Writes the made-up records that the manual's examples convert.

python make_sample.py
"""

import pathlib
import random
import struct
import sys
import zlib

HERE = pathlib.Path(__file__).resolve().parent
sys.path.insert(0, str(HERE.parent / "conformance"))

from wire import example, field, floats, frame, framed, ints, sequence_example, strings, varint  # noqa: E402

SHARDS = 4


def review(r: random.Random, number: int) -> dict[str, bytes]:
    features = {"id": ints(number), "category": strings(r.choice(["books", "games", "garden", "music"])),
                "stars": ints(r.randint(1, 5)), "embedding": floats(*(round(r.gauss(0, 1), 3) for _ in range(4))),
                "tokens": ints(*(r.randrange(30000) for _ in range(r.randint(1, 8))))}
    if r.random() < .9:
        features["price"] = floats(r.randint(4, 400) / 4)
    return features


def short_review(r: random.Random, number: int) -> dict[str, bytes]:
    """A review of one token and no price. A file of these infers other columns than train.tfrecord does."""
    features = review(r, number)
    features["tokens"] = ints(r.randrange(30000))
    features.pop("price", None)
    return features


def damaged(reviews: list[dict[str, bytes]]) -> bytes:
    """Five reviews, of which number 1 lacks a value of its embedding, and number 3 has a flipped bit."""
    frames = [bytearray(frame(example(features))) for features in reviews[:5]]
    frames[1] = bytearray(frame(example(reviews[1] | {"embedding": floats(1, 2, 3)})))
    frames[3][40] ^= 1
    return b"".join(frames)


def png(width: int, height: int, gray: int) -> bytes:
    def chunk(body: bytes) -> bytes:
        return struct.pack(">I", len(body) - 4) + body + struct.pack(">I", zlib.crc32(body))

    header = struct.pack(">IIBBBBB", width, height, 8, 0, 0, 0, 0)
    rows = (b"\0" + bytes([gray]) * width) * height
    return b"\x89PNG\r\n\x1a\n" + chunk(b"IHDR" + header) + chunk(b"IDAT" + zlib.compress(rows, 0)) + chunk(b"IEND")


def photo(number: int) -> bytes:
    return example({"id": ints(number), "image/encoded": strings(png(8, 6, 100 * number)), "outdoor": ints(number % 2),
                    "thumbnail": strings(bytes(range(4 * number, 4 * number + 4)))})


def walks() -> list[bytes]:
    return [
        sequence_example({"user": strings("u1"), "age": ints(31)},
                         {"position": [floats(0, 0), floats(1, 2), floats(3, 4)], "speed": [floats(0), floats(1.5), floats(2)]}),
        sequence_example({"user": strings("u2")},
                         {"position": [floats(5, 5), floats(6, 5)], "speed": [floats(0), floats(1)]}),
    ]


def number_field(number: int, value: float, form: str = "") -> bytes:
    """A varint, or with the form "f" or "d" a float or a double."""
    wire_type = {"": 0, "d": 1, "f": 5}[form]
    return varint(number << 3 | wire_type) + (struct.pack(f"<{form}", value) if form else varint(int(value)))


def scene(number: int) -> bytes:
    """A Scene of more/scene.proto, with a car and, from the second on, a bike. The first state of a track has no speed."""
    record = field(1, f"scene-{number}".encode())
    for kind in 1, 2:
        states = [number_field(1, 10 * number + step * 3 / kind, "d") + number_field(2, kind, "d")
                  + (number_field(3, 3 / kind, "f") if step else b"") for step in range(2)]
        if kind <= number + 1:
            record += field(2, number_field(1, kind) + number_field(2, kind) + b"".join(field(3, state) for state in states))
    return record + field(3, field(1, b"weather") + field(2, [b"sun", b"rain"][number]))


def log(rate: float) -> list[bytes]:
    """The events of a training run: its version, and then a loss for each of three steps."""
    start = 1_700_000_000
    events = [number_field(1, start, "d") + field(3, b"brain.Event:2")]
    for step in range(3):
        value = field(1, b"loss") + number_field(2, (1 - rate) ** step, "f")
        events.append(number_field(1, start + step, "d") + number_field(2, step) + field(5, field(1, value)))
    return events


def main() -> None:
    generator = random.Random(0)
    reviews = [review(generator, number) for number in range(100)]
    records = [example(features) for features in reviews]
    files = {
        "train.tfrecord": framed(records),
        "more/test.tfrecord": framed(example(short_review(generator, number)) for number in range(100, 105)),
        "more/damaged.tfrecord": damaged(reviews),
        "more/photos.tfrecord": framed(photo(number) for number in range(3)),
        "more/walks.tfrecord": framed(walks()),
        "more/scenes.tfrecord": framed(scene(number) for number in range(2)),
        "more/logs/fast/events.out.tfevents.1700000000": framed(log(0.5)),
        "more/logs/slow/events.out.tfevents.1700000000": framed(log(0.25)),
    }
    length = len(records) // SHARDS
    for shard in range(SHARDS):
        files[f"shards/train.tfrecord-{shard:05}-of-{SHARDS:05}"] = framed(records[shard * length:(shard + 1) * length])
    for name, content in files.items():
        (HERE / name).parent.mkdir(parents=True, exist_ok=True)
        (HERE / name).write_bytes(content)


if __name__ == "__main__":
    main()
