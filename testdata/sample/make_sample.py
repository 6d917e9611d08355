"""Writes train.tfrecord, the made-up product reviews that the README and the recipes convert.

python make_sample.py
"""

import pathlib
import random
import sys

HERE = pathlib.Path(__file__).resolve().parent
sys.path.insert(0, str(HERE.parent / "conformance"))

from wire import example, floats, framed, ints, strings  # noqa: E402


def review(r: random.Random, number: int) -> bytes:
    features = {"id": ints(number), "category": strings(r.choice(["books", "games", "garden", "music"])),
                "stars": ints(r.randint(1, 5)), "embedding": floats(*(round(r.gauss(0, 1), 3) for _ in range(4))),
                "tokens": ints(*(r.randrange(30000) for _ in range(r.randint(1, 8))))}
    if r.random() < .9:
        features["price"] = floats(r.randint(4, 400) / 4)
    return example(features)


if __name__ == "__main__":
    generator = random.Random(0)
    (HERE / "train.tfrecord").write_bytes(framed(review(generator, number) for number in range(100)))
