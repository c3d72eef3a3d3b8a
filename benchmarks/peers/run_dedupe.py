"""dedupe, set up as in its own examples for these two sets, with a flawless labeller in its active learning."""

import json
import random
import sys

import dedupe
import numpy as np
from dedupe.variables import Exact, Price, String, Text

THRESHOLDS = (0.0, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9)


def teach(matcher, truth: set[frozenset], labels: int) -> None:
    for _ in range(labels):
        pair = matcher.uncertain_pairs()[0]
        same = frozenset(record["id"] for record in pair) in truth
        matcher.mark_pairs({"match": [pair] * same, "distinct": [pair] * (not same)})
    matcher.train()


def link(left: dict, right: dict, truth: set[frozenset], labels: int) -> list:
    for record in (*left.values(), *right.values()):
        record["price"] = float(record["price"].strip("$").replace(",", "")) if record["price"] else None
    names, descriptions = (
        [record[field] for record in (*left.values(), *right.values()) if record[field]]
        for field in ("name", "description")
    )
    fields = [
        String("name"),
        Text("name", corpus=names),
        Text("description", corpus=descriptions, has_missing=True),
        String("model", has_missing=True),
        Price("price", has_missing=True),
    ]
    linker = dedupe.RecordLink(fields, num_cores=0)
    linker.prepare_training(left, right)
    teach(linker, truth, labels)
    links = linker.join(left, right, 0, "one-to-one")
    return [[list(map(str, pair)) for pair, score in links if score > threshold] for threshold in THRESHOLDS]


def cluster(records: dict, truth: set[frozenset], labels: int) -> list:
    fields = [
        String("Site name"),
        String("Address", has_missing=True),
        Exact("Zip", has_missing=True),
        String("Phone", has_missing=True),
    ]
    deduper = dedupe.Dedupe(fields, num_cores=0)
    deduper.prepare_training(records)
    teach(deduper, truth, labels)
    scores = deduper.score(deduper.pairs(records))
    return [[list(map(str, ids)) for ids, _ in deduper.cluster(scores, threshold)] for threshold in THRESHOLDS]


def main(tables: list[list[dict]], truth: list[list[str]], labels: int, seed: int) -> list:
    """The clusters of ids at each threshold."""
    random.seed(seed)
    np.random.seed(seed)
    by_id = [{record["id"]: record for record in table} for table in tables]
    return (link if len(tables) == 2 else cluster)(*by_id, set(map(frozenset, truth)), labels)


if __name__ == "__main__":
    print(json.dumps(main(**json.load(sys.stdin))))
