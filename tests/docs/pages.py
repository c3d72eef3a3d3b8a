"""The manual's pages, and the fenced blocks in them."""

import re
from pathlib import Path

ROOT = Path(__file__).parents[2]
PAGES = {
    path.relative_to(ROOT).as_posix(): path.read_text(encoding="utf-8")
    for path in sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md")])
}
FENCE = re.compile(r"(?ms)^```(\w*) ?(\S*)\n(.*?)^```")  # the language, a word after it, and the content


def blocks(page, language):
    return [content for kind, _, content in FENCE.findall(PAGES[page]) if kind == language]
