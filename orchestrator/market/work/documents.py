"""MTurk's XML: the questions that requesters send, and the answers that they get back."""

import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache
from html import escape
from urllib.parse import urlsplit
from xml.etree.ElementTree import Element, ParseError

from defusedxml.ElementTree import fromstring

from orchestrator.market.refusals import RequestError, invalid
from orchestrator.mturk_formats import MAX_BYTES, document, legal, namespace


@dataclass(frozen=True)
class Task:
    """What fills the worker's frame: a page of HTML, or else the page at a URL."""

    html: str | None
    url: str | None
    height: int  # pixels; 0 fits the window


def malformed(problem: str) -> RequestError:
    return RequestError("XMLParseError", f"There was an error parsing the XML in your request: {problem}.")


def parse(xml: str, *roots: str) -> Element:
    """A document with one of these roots, its tags stripped of their namespace. DTDs are refused."""
    if (size := len(xml.encode())) > MAX_BYTES:
        raise invalid(f"The XML has {size:,} bytes, and the limit is {MAX_BYTES:,}.")
    try:
        root: Element = fromstring(xml.strip(), forbid_dtd=True)
    except (ParseError, ValueError) as error:  # defusedxml's refusals are ValueErrors
        raise malformed(str(error)) from None
    if root.tag not in [f"{{{namespace(name)}}}{name}" for name in roots]:
        raise malformed(f"the root must be {' or '.join(roots)}, in MTurk's namespace")
    for element in root.iter():
        element.tag = element.tag.rpartition("}")[2]
    return root


def integer(parent: Element, path: str, default: int | None = None) -> int:
    text = parent.findtext(path)
    if text is None and default is not None:
        return default
    if not re.fullmatch(r"\s*[-+]?[0-9]{1,9}\s*", text or ""):
        raise malformed(f"{parent.tag} needs a whole number in {path}")
    return int(text or "")


@lru_cache(maxsize=32)  # a page is asked for by several workers in a row
def read_task(xml: str) -> Task:
    root = parse(xml, "HTMLQuestion", "ExternalQuestion")
    content = "HTMLContent" if root.tag == "HTMLQuestion" else "ExternalURL"
    if [child.tag for child in root] != [content, "FrameHeight"] or len(root[0]) or not root[0].text:
        raise malformed(f"{root.tag} must hold {content}, as text or CDATA, and then FrameHeight")
    text, height = root[0].text, max(integer(root, "FrameHeight"), 0)
    if content == "HTMLContent":
        return Task(text, None, height)
    if not _is_https(text.strip()):
        raise invalid("ExternalURL must be an https:// address.")
    return Task(None, text.strip(), height)


def _is_https(url: str) -> bool:
    try:
        return urlsplit(url).scheme == "https" and bool(urlsplit(url).hostname)
    except ValueError:
        return False


def write_answers(form: Iterable[tuple[str, str]]) -> str:
    """A posted form as QuestionFormAnswers. The values of a repeated name are joined with "|"."""
    values = defaultdict(list)
    for name, value in form:
        values[name].append(value)
    answers = "".join(
        f"<Answer><QuestionIdentifier>{escape(name, False)}</QuestionIdentifier>"
        f"<FreeText>{escape('|'.join(texts), False)}</FreeText></Answer>"
        for name, texts in values.items()
    )
    body = legal(answers).replace("\r", "&#13;").encode("ascii", "xmlcharrefreplace").decode()
    return '<?xml version="1.0" encoding="ASCII"?>' + document("QuestionFormAnswers", body)
