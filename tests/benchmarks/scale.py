"""Time and memory with many stored signatures: `python -m tests.benchmarks.scale [PAGES ...]`.

The signatures are synthetic: random directions, ten pages to a hand, about as alike as those of real pages.
"""

import argparse
import resource
import time
from collections.abc import Sequence
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

import numpy as np

from whosehand.methods.protocol import Reference
from whosehand.methods.strokes import model, questions
from whosehand.methods.strokes.collection import Collection
from whosehand.methods.strokes.method import Strokes

PAGES_PER_HAND = 10


def direction(length, *seed):
    return np.random.default_rng(seed).standard_normal(length, np.float32) / length**0.5


class Signatures(Sequence):
    """Made when asked for, as a catalogue reads them. Page i is by hand i % hands."""

    def __init__(self, count):
        self.count, self.hands = count, count // PAGES_PER_HAND
        self.length = len(model.shipped().spreads)
        self.textures = model.shipped().background_textures.astype(np.float16)
        self.script = direction(self.length, 0)

    def __len__(self):
        return self.count

    def __getitem__(self, index):
        return self.page(range(self.count)[index])

    def page(self, index):
        hand = index % self.hands
        vector = 0.3 * self.script + 0.68 * direction(self.length, 1, hand) + 0.67 * direction(self.length, 2, index)
        return {
            "vector": (vector / np.linalg.norm(vector)).astype(np.float16),
            "texture": self.textures[hand % len(self.textures)].copy(),
            "agreement": np.array(0.5, np.float32),
            "amount": np.array(400, np.float32),
            "crowding": np.array(0.18, np.float32),
        }


def seconds(step, repeats=1):
    """The median CPU time of `step(0)`, `step(1)`..., and the last result."""
    times = []
    for repeat in range(repeats):
        start, result = time.process_time(), step(repeat)
        times.append(time.process_time() - start)
    return np.median(times), result


def one_pass(signatures):
    matrix = np.ones((len(signatures), signatures.length), np.float32)
    return seconds(lambda _: matrix @ signatures.script, 15)[0]


def identify(signatures):
    references = [Reference(f"writer-{i % signatures.hands}", str(i), page) for i, page in enumerate(signatures)]
    built, gallery = seconds(lambda _: Strokes().gallery(references))
    floor = one_pass(signatures)
    asked = [signatures.page(len(signatures) + hand) for hand in range(15)]
    known, ranking = seconds(lambda hand: gallery.rank([asked[hand]]), 15)
    assert gallery.writers[ranking.writers.argmax()] == "writer-14"
    stranger = asked[0] | {"vector": direction(signatures.length, 3)}
    unknown, _ = seconds(lambda _: gallery.rank([stranger]), 15)
    return (
        f"ready in {built:.1f} s; one pass {floor * 1000:.1f} ms; "
        f"a query takes {known / floor:.2f} passes, or {unknown / floor:.2f} for a stranger; "
        f"confidence in a known hand {ranking.confidence:.2f}"
    )


def similar(signatures):
    built, collection = seconds(lambda _: Collection(signatures))
    query, _ = seconds(lambda page: collection.neighbours([page], 10), 15)
    return f"ready in {built:.1f} s; a query takes {query / one_pass(signatures):.2f} passes"


def group(signatures):
    took, hands = seconds(lambda _: questions.group(signatures))
    right = np.mean(hands == np.arange(len(signatures)) % signatures.hands)
    return f"{took:.1f} s; {hands.max() + 1} hands for {signatures.hands}, {right:.1%} of pages in the right one"


def measure(part, count):
    result = part(Signatures(count))
    return f"{result}; peak {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20:.2f} GB"


def main():
    parts = {part.__name__: part for part in (identify, similar, group)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pages", nargs="*", type=int, default=[10_000, 100_000])
    parser.add_argument("--only", choices=parts)
    options = parser.parse_args()
    with ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1) as fresh:  # each has its own peak
        for count in options.pages:
            for name in [options.only] if options.only else parts:
                print(f"{count:,} pages, {name}: {fresh.submit(measure, parts[name], count).result()}", flush=True)


if __name__ == "__main__":
    main()
