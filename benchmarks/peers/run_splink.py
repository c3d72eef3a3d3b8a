"""Splink's Fellegi-Sunter model, trained with no labels by expectation maximisation, as in its tutorial."""

import json
import logging
import re
import sys

import pyarrow as pa
import splink.comparison_library as compare
from splink import DuckDBAPI, Linker, SettingsCreator, block_on

THRESHOLDS = (0.001, 0.01, 0.05, 0.1, 0.3, 0.5, 0.7, 0.8, 0.9, 0.99)


def product(record: dict) -> dict:
    words = re.findall(r"\w+", record["name"].replace("-", ""))
    price = float(record["price"].strip("$").replace(",", "")) if record["price"] else None
    return {
        "id": record["id"],
        "brand": words[0],
        "words": sorted(set(words)),
        "model": record["model"],
        "price": price,
    }


def site(record: dict) -> dict:
    return {name.lower().replace("site ", ""): value for name, value in record.items()}


def predictions(tables: list[list[dict]], comparisons: list, blocks: list[str], sure: list[str], seed: int) -> tuple:
    settings = SettingsCreator(
        "link_only" if len(tables) == 2 else "dedupe_only",
        comparisons=comparisons,
        blocking_rules_to_generate_predictions=[block_on(each) for each in blocks],
        unique_id_column_name="id",
    )
    database = DuckDBAPI()
    linker = Linker([database.register(pa.Table.from_pylist(table)) for table in tables], settings)
    linker.training.estimate_probability_two_random_records_match([block_on(*sure)], recall=0.7)
    linker.training.estimate_u_using_random_sampling(max_pairs=1e6, seed=seed)
    for each in blocks[:2]:
        linker.training.estimate_parameters_using_expectation_maximisation(block_on(each))
    return linker, linker.inference.predict(threshold_match_probability=min(THRESHOLDS))


def link(tables: list[list[dict]], seed: int) -> list:
    """Splink wants several short fields, so a name is split into its brand, model and words. Links are one to one."""
    comparisons = [
        compare.ExactMatch("brand").configure(term_frequency_adjustments=True),
        compare.JaroWinklerAtThresholds("model", [0.95, 0.9, 0.8]),
        compare.ArrayIntersectAtSizes("words", [7, 6, 5, 4, 3, 2]),
        compare.CustomComparison(
            output_column_name="price",
            comparison_levels=[
                {"sql_condition": "price_l IS NULL OR price_r IS NULL", "is_null_level": True},
                *({"sql_condition": f"abs(ln(price_l / price_r)) < {gap}"} for gap in (0.2, 0.5)),
                {"sql_condition": "ELSE"},
            ],
        ),
    ]
    tables = [list(map(product, table)) for table in tables]
    _, scored = predictions(tables, comparisons, ["model", "brand"], ["brand", "model"], seed)
    taken, links = set(), []
    for row in sorted(scored.as_record_list(), key=lambda row: (-row["match_weight"], row["id_l"], row["id_r"])):
        if taken.isdisjoint(pair := [row["id_l"], row["id_r"]]):
            taken.update(pair)
            links.append((pair, row["match_probability"]))
    return [[pair for pair, chance in links if chance >= threshold] for threshold in THRESHOLDS]


def cluster(tables: list[list[dict]], seed: int) -> list:
    """Each threshold gives two results: the clusters, and the pairs as they were scored."""
    comparisons = [
        *(compare.JaroWinklerAtThresholds(each, [0.95, 0.88, 0.7]) for each in ("name", "address")),
        *(compare.ExactMatch(each).configure(term_frequency_adjustments=True) for each in ("zip", "phone")),
    ]
    blocks = ["phone", "address", "name", "zip", "substr(address, 1, 6)", "substr(name, 1, 12)"]
    linker, scored = predictions([list(map(site, tables[0]))], comparisons, blocks, ["phone", "zip"], seed)
    rows, found = scored.as_record_list(), []
    for threshold in THRESHOLDS:
        clusters = {}
        for row in linker.clustering.cluster_pairwise_predictions_at_threshold(scored, threshold).as_record_list():
            clusters.setdefault(row["cluster_id"], []).append(row["id"])
        found.append(list(clusters.values()))
        found.append([[row["id_l"], row["id_r"]] for row in rows if row["match_probability"] >= threshold])
    return found


def main(tables: list[list[dict]], seed: int) -> list:
    """The clusters of ids at each threshold."""
    return (link if len(tables) == 2 else cluster)(tables, seed)


if __name__ == "__main__":
    logging.disable(logging.WARNING)
    print(json.dumps(main(**json.load(sys.stdin))))
