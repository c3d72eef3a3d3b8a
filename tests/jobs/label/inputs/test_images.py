"""Campaigns whose items are images."""

import csv
import re
import sqlite3
import struct
import zlib
from base64 import b64decode
from contextlib import closing
from io import BytesIO
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from orchestrator import Campaign
from orchestrator.errors import OrchestratorError
from orchestrator.images import LONGEST_SIDE, MAX_COPY_BYTES, MAX_FILE_BYTES
from orchestrator.inputs.tables import read_table
from orchestrator.jobs.label.inputs.images import read_images
from tests.chromium import chromium  # noqa: F401
from tests.review.conftest import cli, edit, read, write
from tests.review.test_page import served

CAMPAIGN = """
budget = "50.00"
[label]
items = "items.csv"
image = "photo"
question = "Is it red?"
[simulation]
truth = "truth.csv"
accuracy = 0.9
"""
ITEMS = 60


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("photos").mkdir()
    for at in range(ITEMS):
        Image.new("RGB", (8, 6), (255 * (at % 3 == 0), at, 0)).save(f"photos/{at}.png")
    write("items.csv", [{"id": f"i{at}", "photo": f"photos/{at}.png"} for at in range(ITEMS)])
    write("truth.csv", [{"id": f"i{at}", "label": int(at % 3 == 0)} for at in range(ITEMS)])
    Path("c.toml").write_text(CAMPAIGN)


def add(*cells):
    with Path("items.csv").open("a", newline="") as file:
        csv.writer(file).writerows((f"new{at}", cell) for at, cell in enumerate(cells))


def labelled():
    cli("run c.toml")
    cli("export c.toml --out out")
    return read("out/labels.csv")


def votes(row):
    return int(row["yes_answers"]) + int(row["no_answers"])


def copy_of(image, name, **options):
    image.save(name, **options)
    write("one.csv", [{"photo": name}])
    return read_images(read_table(Path("one.csv")), "photo", None)[0].copy()


def test_a_copy_is_upright_scaled_down_and_bare():
    photo, exif = Image.new("RGB", (3000, 2000), "blue"), Image.Exif()
    photo.paste("red", (0, 0, 1500, 2000))
    exif[0x0112], exif[0x013B] = 6, "secret artist"  # the left edge is the top
    copy = copy_of(photo, "p.jpg", exif=exif, comment="secret note", xmp=b"secret place", icc_profile=b"secret")
    shown = Image.open(BytesIO(copy))
    assert shown.size == (853, LONGEST_SIDE)
    assert shown.getpixel((400, 10))[0] > 240 > shown.getpixel((400, 1270))[0]
    assert b"secret" not in copy
    assert not shown.getexif()


@pytest.mark.parametrize(
    ("image", "name", "corner"),
    [
        (Image.new("RGBA", (9, 9), (0, 0, 0, 0)), "clear.png", 204),
        (Image.new("CMYK", (9, 9), (0, 0, 0, 155)), "print.jpg", 100),
        (Image.new("L", (9, 9), 100).convert("P"), "palette.gif", 100),
        (Image.new("L", (9000, 1), 100), "line.webp", 100),
        (Image.fromarray(np.array([[2000] * 16 + [1000, 3000]], np.uint16)), "deep.tif", 127),
    ],
)
def test_any_kind_of_pixel_shows_as_it_should(image, name, corner):
    assert Image.open(BytesIO(copy_of(image, name))).getpixel((0, 0)) == pytest.approx((corner,) * 3, abs=4)


def test_even_noise_fits_in_a_request():
    noise = np.random.default_rng(0).integers(2, size=(LONGEST_SIDE, LONGEST_SIDE, 3), dtype=np.uint8) * 255
    assert len(copy_of(Image.fromarray(noise), "noise.bmp")) <= MAX_COPY_BYTES


def test_check_names_the_line_of_each_bad_file():
    small = Path("photos/0.png").read_bytes()
    for name, side in (("big.png", 10_000), ("bomb.png", 100_000)):
        header = b"IHDR" + struct.pack(">II", side, side) + small[24:29]
        Path(name).write_bytes(small[:12] + header + struct.pack(">I", zlib.crc32(header)) + small[33:])
    Image.effect_noise((300, 300), 50).save("cut.jpg")
    Path("cut.jpg").write_bytes(Path("cut.jpg").read_bytes()[:9000])
    Path("page.jpg").write_text("<html>Not found</html>")
    with Path("huge.jpg").open("wb") as file:
        file.truncate(MAX_FILE_BYTES + 1)
    faults = {
        "gone.png": "No such file",
        "cut.jpg": "damaged",
        "page.jpg": "none of JPEG",
        "huge.jpg": "limit is 50,000,000",
        "big.png": "over 70,000,000 pixels",
        "bomb.png": "over 70,000,000 pixels",
        "photos": "not a file",
        "https://example.invalid/a.jpg": "web address",
    }
    add(*faults)
    told = Campaign("c.toml").check().problems
    for line, (problem, (cell, fault)) in enumerate(zip(told, faults.items(), strict=True), ITEMS + 2):
        assert re.search(f"line {line}: the image '{cell}' .*{fault}", problem)
    assert "gone.png" in cli("run c.toml", fails=True)


def test_amazon_is_refused():
    edit("c.toml", "[simulation]", '[marketplace]\nkind = "mturk-sandbox"\nurl = "http://127.0.0.1:9"\n[simulation]')
    assert "can't serve images" in cli("check c.toml", fails=True)


def test_every_image_is_asked_once_for_all_its_copies_and_again_where_in_doubt():
    Image.open("photos/0.png").save("twin.bmp")
    add("photos\\0.png", "twin.bmp")
    edit("truth.csv", "i0,1", "i0,1\nnew0,1\nnew1,1")
    *rows, same_file, same_pixels = labelled()
    assert {row["source"] for row in rows} == {"crowd"}
    assert sum(int(row["label"]) == (at % 3 == 0) for at, row in enumerate(rows)) >= 0.95 * ITEMS
    assert sum(map(votes, rows)) < 3.5 * ITEMS
    disputed = [votes(row) for row in rows if "0" not in (row["yes_answers"], row["no_answers"])]
    assert np.mean(disputed) > np.mean(list(map(votes, rows)))
    for twin in (same_file, same_pixels):
        assert (twin["label"], twin["source"], votes(twin)) == (rows[0]["label"], "inferred", 0)
    assert read("out/rules.csv") == []


@pytest.mark.parametrize("answers", [40, ITEMS])
def test_scarce_answers_go_to_new_images_and_the_rest_get_no_label(answers):
    edit("c.toml", "[label]", f"max_answers = {answers}\n[label]")
    unasked = [row for row in labelled() if not votes(row)]
    assert len(unasked) == ITEMS - answers
    assert all((row["label"], row["probability"], row["source"]) == ("", "", "unasked") for row in unasked)
    assert ("20 items have no label" in cli("status c.toml")) == bool(unasked)


def test_own_vectors_label_the_images_that_nobody_saw():
    red = np.arange(ITEMS) % 3 == 0
    np.save("v.npy", np.random.default_rng(0).normal(size=(ITEMS, 8)) + 4 * (red[:, None] - 0.5))
    edit("c.toml", "[label]", 'max_answers = 30\n[label]\nembeddings = "v.npy"')
    unseen = [(row, truth) for row, truth in zip(labelled(), red, strict=True) if not votes(row)]
    assert len(unseen) >= 30
    assert all(row["source"] == "model" and int(row["label"]) == truth for row, truth in unseen)


def test_captions_teach_the_model_but_say_nothing_of_an_image_without_one():
    rows = [{**row, "text": "a green leaf" if at % 3 else "a ripe cherry"} for at, row in enumerate(read("items.csv"))]
    write("items.csv", rows)
    write("known.csv", read("truth.csv")[:6])
    write("new.csv", [{**rows[1], "text": "one ripe cherry"}, {**rows[2], "text": ""}])
    edit("c.toml", "[label]", 'max_answers = 60\n[label]\nembeddings = "none"\nknown = "known.csv"')
    edit("c.toml", "[simulation]", "[workers]\nscreening_questions = 2\n[simulation]")
    assert "unasked" not in {row["source"] for row in labelled()}
    cli("predict c.toml new.csv --out predicted.csv")
    assert [row["label"] for row in read("predicted.csv")] == ["1", ""]


def test_answers_go_with_the_content_of_an_image():
    cli("tick c.toml")
    cli("tick c.toml")
    before = len(answers := Campaign("c.toml").log().answers)
    name = answers[0].question.detail["id"]
    photo = Path(next(row["photo"] for row in read("items.csv") if row["id"] == name))
    original = photo.read_bytes()
    Image.new("RGB", (8, 6), "white").save(photo)
    assert len(Campaign("c.toml").log().answers) < before
    assert re.search(r"items.csv has changed \(1 row corrected\).*set aside", cli("tick c.toml"))
    photo.write_bytes(original)
    assert Campaign("c.toml").log().answers[:before] == tuple(answers)


def test_preview_and_the_sheet_show_images_with_any_text():
    rows = [{"id": "a", "photo": "photos/0.png", "text": ""}, {"id": "b", "photo": "", "text": "Only words"}]
    write("items.csv", [*rows, {"id": "c", "photo": "photos/0.png", "text": "Both"}])
    edit("c.toml", 'truth = "truth.csv"', "")
    cli("preview c.toml --out pages")
    page = Path("pages/tuple-1.html").read_text()
    copies = re.findall('src="data:image/jpeg;base64,(.*?)"', page)
    assert [Image.open(BytesIO(b64decode(each))).size for each in copies] == [(8, 6)] * 2
    assert page.count("<blockquote") == 2
    cli("review c.toml --out sheet.csv --count 3")
    photo = str(Path("photos/0.png").resolve())
    shown = {(row["id"], row["image"], row["text"]) for row in read("sheet.csv")}
    assert shown == {("a", photo, ""), ("b", "", "Only words"), ("c", photo, "Both")}


def test_the_owners_label_does_not_outlive_its_image():
    with Campaign("c.toml").review() as review:
        review.label({"i1": 1, "i2": 1})
    Image.new("RGB", (8, 6), "white").save("photos/1.png")
    assert [question.detail["id"] for question in Campaign("c.toml").log().final] == ["i2"]


def test_an_own_template_must_show_the_image():
    Path("t.html").write_text('<input name="{{ field }}">')
    edit("c.toml", "[simulation]", '[templates]\ntuple = "t.html"\n[simulation]')
    with pytest.raises(OrchestratorError, match=r"card\.image\.src"):
        Campaign("c.toml").preview("pages")


@pytest.mark.parametrize(
    ("columns", "shown"),
    [("id image", "image"), ("id image truth", "image"), ("id caption image", "caption, image"), ("image", "image")],
)
def test_init_finds_the_images_and_shows_no_other_column_but_a_caption(columns, shown):
    rows = [{"id": f"n{at}", "image": f"{at}.png", "truth": "very red", "caption": "A square"} for at in range(9)]
    write("photos/list.csv", [{name: row[name] for name in columns.split()} for row in rows])
    cli("init photos/list.csv --out new.toml")
    found = Campaign("new.toml").check()
    assert found.ok, found.problems
    assert found.facts["columns that workers see"] == shown


def test_recruited_workers_choose_among_classes_and_the_market_holds_the_copies():
    write("codebook.csv", [{"label": label} for label in ("red", "green", "blue")])
    write("truth.csv", [{"id": f"i{at}", "label": "green" if at % 3 else "red"} for at in range(ITEMS)])
    edit("c.toml", "[label]", 'max_answers = 80\n[label]\ncodebook = "codebook.csv"')
    cli("rehearse c.toml --drop-out 0")
    (results,), (market,) = (list(Path("c.campaign").rglob(name)) for name in ("labels.csv", "market.db"))
    assert [row["label"] for row in read(results)].count("red") in range(15, 26)
    with closing(sqlite3.connect(market)) as db:
        assert [Image.open(BytesIO(jpeg)).size for (jpeg,) in db.execute("SELECT jpeg FROM images")] == [(8, 6)] * ITEMS


def test_the_review_page_shows_the_image(chromium):  # noqa: F811
    with served(Campaign("c.toml")) as address, chromium.new_page() as page:
        page.goto(address)
        assert page.locator("img").evaluate("image => image.decode().then(() => image.naturalWidth)") == 8
