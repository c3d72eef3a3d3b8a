"""Write the example campaigns' data: `python config/generate.py`. Every name in it is made up."""

import csv
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from random import Random
from typing import NamedTuple

DATA = Path(__file__).parent / "data"

ONSETS = (*"bcdfghklmnprstvwz", "br", "dr", "gl", "st", "th", "tr")
VOWELS = "aaeeioou"
ENDINGS = (*"lmnrsx", "ld", "nd", "rn", "rth", "sk", "th")

GOODS = {
    "kettle": ("1.2 litre", "1.7 litre", "gooseneck", "glass"),
    "headphones": ("wireless", "over-ear", "noise cancelling", "foldable"),
    "desk lamp": ("dimmable", "clamp-on", "LED", "swing arm"),
    "blender": ("600 W", "900 W", "glass jar", "travel cup"),
    "monitor": ("24 inch", "27 inch", "curved", "height adjustable"),
    "backpack": ("20 litre", "32 litre", "waterproof", "padded"),
    "keyboard": ("mechanical", "compact", "backlit", "wireless"),
    "tent": ("2 person", "4 person", "ultralight", "pop-up"),
}
COLOURS = ("black", "white", "silver", "blue", "red")
BLURBS = ("two-year warranty", "free returns", "new this season", "ships in a day", "recycled packaging")
STREETS = {"Street": "St", "Road": "Rd", "Avenue": "Ave", "Lane": "Ln"}
VENUES = ("Bakery", "Garage", "Dental Clinic", "Bookshop", "Nursery School", "Hardware", "Cafe")

FAULTS = {
    "noise": (
        "Loud music plays all night",
        "A dog barks for hours",
        "Builders start drilling at dawn",
        "An alarm keeps ringing",
    ),
    "parks": (
        "A swing is broken in the playground",
        "The grass has not been cut",
        "A branch is hanging off the oak",
        "The pond is choked",
    ),
    "roads": (
        "There is a deep pothole",
        "The street light is out",
        "The paving is cracked",
        "The traffic lights are stuck",
    ),
    "waste": (
        "The bins were not emptied",
        "Someone dumped a mattress",
        "Bottles are piling up",
        "Our recycling was left behind",
    ),
}
DANGERS = ("A child was nearly hurt.", "Somebody will be injured soon.", "My neighbour ended up in hospital.")
ASIDES = (
    "It has been a week now.",
    "Please send someone.",
    "No rush, but it is a nuisance.",
    "This is my second message.",
)
CODEBOOK = (
    ("topic", "What is it about?", "roads", "Streets, pavements, signs and lighting", "The kerb has sunk"),
    ("topic", "", "waste", "Bins, litter, dumping and recycling", "Rubbish bags block the alley"),
    ("topic", "", "parks", "Green spaces, trees and playgrounds", "The park bench is rotten"),
    ("topic", "", "noise", "Any unwanted sound, whatever makes it", "Bin lorries wake us at five"),
    (
        "danger",
        "Does it say that somebody could get hurt?",
        "yes",
        "It names an injury, or a risk of one",
        "I tripped and fell",
    ),
    ("danger", "", "no", "It names only a nuisance", "It looks untidy"),
)

BOUGHT = (
    "{a} acquired {b} for {n} million",
    "{a} has completed its purchase of {b}",
    "{a} bought {b}, a maker of {goods}",
    "{a} took over {b} after a long bidding war",
    "{b} was acquired by {a}",
    "{b}, now a subsidiary of {a}, will keep its name",
    "{a} closed its takeover of {b}",
    "the founders of {b} sold the firm to {a}",
)
NOT_BOUGHT = (
    "{a} sued {b} over a patent on {goods}",
    "{a} and {b} announced a partnership",
    "{a} competes with {b} in {goods}",
    "{a} supplies {goods} to {b}",
    "shares of {a} rose while {b} fell",
    "{a} hired its finance chief from {b}",
    "{a} opened an office next to {b}",
    "{a} reported higher sales than {b}",
    "{b} won a contract worth {n} million from {a}",
    "{a} and {b} both showed new {goods} at the fair",
    "{a} denied that it had acquired {b}",
    "{a} bought {goods} from {b}",
    "{b} rejected a takeover offer from {a}",
)
OPENINGS = ("", "", "last spring ", "on Monday ", "according to a filing, ", "as expected, ", "this year ")
CLOSINGS = ("", "", ", analysts said", ", the trade press reported", ", which surprised investors")


class Product(NamedTuple):
    brand: str
    goods: str
    model: str
    features: list[str]
    price: float


def write(name: str, columns: str, rows: Iterable[Sequence[object]]) -> None:
    path = DATA / name
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file, lineterminator="\n").writerows([columns.split(), *rows])


def coined(rng: Random) -> Iterator[str]:
    """Names without end, none twice."""
    used = set()
    while True:
        syllables = [rng.choice(ONSETS) + rng.choice(VOWELS) for _ in range(rng.choice((2, 2, 3)))]
        name = ("".join(syllables) + rng.choice(ENDINGS)).title()
        if name not in used:
            used.add(name)
            yield name


def mistyped(rng: Random, text: str, chance: float) -> str:
    at = rng.randrange(1, len(text))
    return text[:at] + text[at + 1 :] if rng.random() < chance else text


def products(rng: Random) -> None:
    """Two shops' catalogues. Models of one family differ by little, and the second shop is careless."""
    names, catalogue = coined(rng), []
    for brand in [next(names) for _ in range(16)]:
        for goods in rng.sample(sorted(GOODS), 5):
            series, price = "".join(rng.sample("ACEHKLMRSTVXZ", 2)), rng.uniform(20, 200)
            for number in rng.sample(range(100, 1000, 10), 5):
                features = [rng.choice(GOODS[goods][:2]), rng.choice(GOODS[goods][2:])]
                catalogue.append(Product(brand, goods, f"{series}-{number}", features, price * rng.uniform(0.7, 1.5)))
    left = {f"A{at:03}": product for at, product in enumerate(rng.sample(catalogue, 300), 1)}
    right = {f"B{at:03}": product for at, product in enumerate(rng.sample(catalogue, 300), 1)}
    columns = "id name description price"
    write("products/shop_a.csv", columns, [(key, *tidy_listing(rng, item)) for key, item in left.items()])
    write("products/shop_b.csv", columns, [(key, *careless_listing(rng, item)) for key, item in right.items()])
    pairs = [(a, b) for a in left for b in right if left[a] is right[b]]
    write("products/truth.csv", "left_id right_id", pairs)


def tidy_listing(rng: Random, product: Product) -> tuple[str, str, str]:
    description = ", ".join([*product.features, rng.choice(COLOURS), rng.choice(BLURBS)])
    return f"{product.brand} {product.model} {product.goods}", description, f"{product.price:.2f}"


def careless_listing(rng: Random, product: Product) -> tuple[str, str, str]:
    model = rng.choice((product.model, product.model.replace("-", ""), product.model[3:], ""))
    words = [mistyped(rng, product.brand, 0.15), product.features[0], product.goods, model]
    description = f"{product.features[1]}; {rng.choice(BLURBS)}" if not model or rng.random() < 0.6 else ""
    price = f"{product.price * rng.uniform(0.9, 1.1):.2f}" if rng.random() < 0.7 else ""
    return " ".join(words).strip(), description, price


def businesses(rng: Random) -> None:
    """One directory, in which some businesses were entered two or three times, and some are branches."""
    names, entries = coined(rng), []
    owners, streets, towns = ([next(names) for _ in range(count)] for count in (110, 30, 5))
    for business in range(280):
        name, town = f"{rng.choice(owners)} {rng.choice(VENUES)}", rng.choice(towns)
        street, way = f"{rng.randint(1, 240)} {rng.choice(streets)}", rng.choice(sorted(STREETS))
        entries.append((business, name, f"{street} {way}", town))
        for _ in range(rng.choice((0, 0, 0, 1, 1, 2))):
            again = rng.choice((name, name.upper(), f"{name} Ltd", f"The {name}", name.split()[0]))
            address = rng.choice((f"{street} {STREETS[way]}", f"{street} {way}", street.split()[1]))
            entries.append((business, mistyped(rng, again, 0.3), address, rng.choice((town, town, ""))))
    rng.shuffle(entries)
    listed = {f"D{at:03}": entry for at, entry in enumerate(entries, 1)}
    write("businesses/directory.csv", "id name address town", [(key, *row[1:]) for key, row in listed.items()])
    pairs = [(a, b) for a in listed for b in listed if a < b and listed[a][0] == listed[b][0]]
    write("businesses/truth.csv", "left_id right_id", pairs)


def acquisitions(rng: Random) -> None:
    """Sentences about two companies. One in five says that the first bought the second."""
    names, items, truth = coined(rng), [], []
    companies = [f"{next(names)} {rng.choice(('Labs', 'Group', 'Works', 'Systems'))}" for _ in range(150)]
    for at in range(1, 801):
        (a, b), bought = rng.sample(companies, 2), rng.random() < 0.2
        goods = rng.choice(("sensors", "pumps", "batteries", "valves", "packaging"))
        news = rng.choice(BOUGHT if bought else NOT_BOUGHT).format(a=a, b=b, goods=goods, n=rng.randint(5, 900))
        text = f"{rng.choice(OPENINGS)}{news}{rng.choice(CLOSINGS)}."
        items.append((f"S{at:03}", text[0].upper() + text[1:], a, b))
        truth.append((f"S{at:03}", int(bought)))
    write("acquisitions/sentences.csv", "id text subject object", items)
    write("acquisitions/truth.csv", "id label", truth)


def landmarks(rng: Random) -> None:
    """An island's landmarks. A few are famous, and most come to mind only with their district."""
    names = coined(rng)
    provinces = [next(names) for _ in range(4)]
    districts = [(province, next(names)) for province in provinces for _ in range(rng.randint(3, 5))]
    sizes = [rng.uniform(0.2, 1) ** 2 for _ in districts]
    kinds = ("castle", "lake", "peak")
    rows = [
        (next(names), *rng.choices(districts, sizes)[0], rng.choice(kinds), round(1e6 / rank**1.2))
        for rank in range(1, 701)
    ]
    write("landmarks/domain.csv", "province district kind", [(*at, kind) for at in districts for kind in kinds])
    write("landmarks/truth.csv", "name province district kind visitors", rows)


def food_banks(rng: Random) -> None:
    """A flat list with addresses and web pages, of which the owner already has the best known."""
    names, rows = coined(rng), []
    for rank in range(1, 121):
        place, kind = next(names), rng.choice(("Food Bank", "Pantry", "Community Larder"))
        address = f"{rng.randint(1, 240)} {next(names)} {rng.choice(sorted(STREETS))}"
        rows.append((f"{place} {kind}", address, f"https://{place.lower()}.example", round(5000 / rank**0.8)))
    write("food_banks/have.csv", "name address url", [row[:3] for row in rows[:15]])
    write("food_banks/truth.csv", "name address url visitors", rows)


def requests(rng: Random) -> None:
    """Residents' messages to a town council, each with a topic, and some with a danger."""
    names, items, truth = coined(rng), [], []
    for at in range(1, 401):
        topic, danger = rng.choices(sorted(FAULTS), (2, 3, 5, 4))[0], rng.random() < 0.2
        place = f"{rng.choice(('on', 'near', 'at the end of'))} {next(names)} {rng.choice(sorted(STREETS))}"
        items.append((f"R{at:03}", f"{rng.choice(FAULTS[topic])} {place}. {rng.choice(DANGERS if danger else ASIDES)}"))
        truth.append((f"R{at:03}", topic, "yes" if danger else "no"))
    write("requests/messages.csv", "id text", items)
    write("requests/truth.csv", "id topic danger", truth)
    write("requests/codebook.csv", "variable question label definition example", CODEBOOK)


def main() -> None:
    for generate in (products, businesses, acquisitions, landmarks, food_banks, requests):
        generate(Random(generate.__name__))


if __name__ == "__main__":
    main()
