"""What choosing candidates by sign bits loses, on a hub's real vectors.

    MEMORYHUB_HOME=path/to/hub python -m benchmarks.signs questions.txt

The file has a question a line. Each is compared with every whole vector, and the table says how many of
the nearest were among the candidates. A smaller pool stands for a larger hub.
"""

import argparse
import math
import os
from pathlib import Path
from statistics import fmean

import django
import numpy as np


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("questions", type=Path)
    questions = parser.parse_args().questions.read_text(encoding="utf-8").splitlines()
    os.environ["DJANGO_SETTINGS_MODULE"] = "memoryhub.settings"
    django.setup()
    _measure(list(filter(None, questions)))


def _measure(questions: list[str]) -> None:
    from memoryhub.search.embedder import load_embedder
    from memoryhub.search.facets import Sieve
    from memoryhub.search.meaning import RESCORED
    from memoryhub.search.mirror import read_stamps
    from memoryhub.search.models import Vector
    from memoryhub.search.retrieval import POOL
    from memoryhub.search.signs import Neighbours, follow_signs, open_signs

    embedder, stamps = load_embedder(), read_stamps()
    follow_signs(stamps, embedder.key, math.inf)
    among = open_signs(stamps, embedder.key)
    stored = dict(Vector.objects.filter(model=embedder.key).values_list("passage", "data"))
    rows = np.array([np.frombuffer(data, np.int8) for data in stored.values()], np.float32)
    rows /= np.linalg.norm(rows, axis=1, keepdims=True)
    ids, vectors = np.array(list(stored)), embedder.embed(questions)
    truths = [ids[np.argsort(-(rows @ vector))[:10]].tolist() for vector in vectors]

    print(f"{len(ids):,} vectors, {len(questions):,} questions\n")
    print("| Candidates | Hold the nearest | Hold of the nearest ten |\n|---|---|---|")
    for pool in (RESCORED * POOL, RESCORED * POOL // 10):
        found = [
            set(Neighbours(vector, among).nearest(dict.fromkeys(among, Sieve()), pool)) for vector in vectors
        ]
        first = fmean(truth[0] in own for truth, own in zip(truths, found, strict=True))
        ten = fmean(
            len(own.intersection(truth)) / len(truth) for truth, own in zip(truths, found, strict=True)
        )
        print(f"| {pool} | {first:.3f} | {ten:.3f} |")


if __name__ == "__main__":
    main()
