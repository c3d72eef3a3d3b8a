"""Input just past each stated limit is refused quickly, under a cap on memory."""

import os
import resource
import subprocess
import sys
import time
from collections.abc import Iterable
from itertools import chain, repeat
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from PIL import Image

from benchmarks.campaign.workloads import machine
from benchmarks.results import table

CAP = 2 * 10**9  # bytes of address space
MATCH = 'budget = 1\n[match]\nleft = "data.csv"\n'
LABEL = 'budget = 1\n[label]\nitems = "data.csv"\nquestion = "Is it?"\n'

SECTION = """## Past the limits

`python -m benchmarks.campaign.limits_speed` ({machine})

Each input is just past a [limit](limits.md), and is given to a whole process with 2 GB of address space. Each run ended
with status 1 and a message that states the limit.

{table}
"""


def write(path: Path, header: str, lines: Iterable[str] = ()) -> Path:
    with path.open("w", encoding="utf-8") as file:
        file.writelines(f"{line}\n" for line in chain([header], lines))
    return path


def records(folder: Path, count: int, settings: str) -> list[object]:
    write(folder / "data.csv", "id,text", (f"{number},item number {number}" for number in range(count)))
    return ["run", write(folder / "campaign.toml", settings)]


def large_campaign_file(folder: Path) -> list[object]:
    return ["run", write(folder / "campaign.toml", "#" * 1_000_001)]


def large_file(folder: Path) -> list[object]:
    command = records(folder, 10, MATCH)
    os.truncate(folder / "data.csv", 1_000_000_001)
    return command


def many_cells(folder: Path) -> list[object]:
    command = records(folder, 0, MATCH)
    write(folder / "data.csv", ",".join(["id", *(f"c{n}" for n in range(999))]), repeat(",".join("x" * 1000), 50_001))
    return command


def many_pairs(folder: Path) -> list[object]:
    pairs = (f"{number // 2500},{2500 + number % 2500}" for number in range(5_000_001))
    write(folder / "pairs.csv", "left_id,right_id", pairs)
    return records(folder, 5000, f'{MATCH}pairs = "pairs.csv"')


def many_classes(folder: Path) -> list[object]:
    answers = write(folder / "answers.csv", "task,worker,label", (f"{n},w,class {n}" for n in range(1001)))
    return ["aggregate", answers, "--out", folder / "labels.csv"]


def many_codes(folder: Path) -> list[object]:
    write(folder / "codebook.csv", "label", (f"class {number}" for number in range(201)))
    return records(folder, 500, f'{LABEL}codebook = "codebook.csv"')


def wide_vectors(folder: Path) -> list[object]:
    np.lib.format.open_memmap(folder / "vectors.npy", "w+", np.float32, (20_000, 8_193))
    return records(folder, 20_000, f'{LABEL}embeddings = "vectors.npy"')


def many_images(folder: Path) -> list[object]:
    command = records(folder, 0, f'{LABEL}image = "photo"')
    write(folder / "data.csv", "id,photo", (f"{number},{number}.png" for number in range(200_001)))
    return command


def large_image(folder: Path) -> list[object]:
    command = records(folder, 0, f'{LABEL}image = "photo"')
    write(folder / "data.csv", "id,photo", ["1,large.png"])
    Image.new("1", (10_000, 7_001)).save(folder / "large.png")
    return command


def many_machines(folder: Path) -> list[object]:
    write(folder / "labels.csv", "id,label", ["1,1"])
    machines = (f'[[machines]]\nname = "model {number}"\nanswers = "labels.csv"\n' for number in range(51))
    return records(folder, 10, LABEL + "".join(machines))


def many_seeds(folder: Path) -> list[object]:
    write(folder / "seeds.csv", "name", (f"shop {number}" for number in range(20_001)))
    return ["preview", write(folder / "campaign.toml", 'budget = 1\n[gather]\nentity = "shop"\nseeds = "seeds.csv"')]


CASES = {
    ("1,000,000", "bytes in the campaign file"): large_campaign_file,
    ("1,000,000,000", "bytes in a table"): large_file,
    ("50,000,000", "cells in a table"): many_cells,
    ("500,000", "records to match"): lambda folder: records(folder, 500_001, MATCH),
    ("5,000,000", "rows in `pairs`"): many_pairs,
    ("2,000,000", "items to label"): lambda folder: records(folder, 2_000_001, LABEL),
    ("200", "classes in a codebook"): many_codes,
    ("8,192", "columns of your own vectors"): wide_vectors,
    ("200,000", "images"): many_images,
    ("70,000,000", "pixels in an image"): large_image,
    ("50", "machines"): many_machines,
    ("20,000", "seeds"): many_seeds,
    ("1,000", "classes for `aggregate`"): many_classes,
}


def refusal_seconds(command: list[object], limit: str) -> float:
    started = time.perf_counter()
    result = subprocess.run(
        [sys.executable, "-m", "orchestrator", *map(str, command)],
        capture_output=True,
        text=True,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, (CAP, CAP)),
    )
    if result.returncode != 1 or not result.stderr.startswith("Error:") or limit not in result.stderr:
        raise SystemExit(f"No clear refusal at {limit}:\n{result.stderr}")
    return time.perf_counter() - started


def main() -> None:
    rows = []
    for (limit, unit), make in CASES.items():
        with TemporaryDirectory() as folder:
            rows.append((f"{limit} {unit}", f"{refusal_seconds(make(Path(folder)), limit):.1f} s"))
        print(rows[-1], flush=True)
    section = SECTION.format(machine=machine(), table=table(["Limit", "Refused in"], rows))
    print(section)


if __name__ == "__main__":
    main()
