"""What MTurk's XML documents have in common."""

import re

_SCHEMAS = "http://mechanicalturk.amazonaws.com/AWSMechanicalTurkDataSchemas"
_ILLEGAL = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
_WIDE = re.compile("[\U00010000-\U0010ffff]")


def document(root: str, version: str, content: str) -> str:
    return f'<{root} xmlns="{_SCHEMAS}/{version}/{root}.xsd">{content}</{root}>'


def legal(text: str) -> str:
    """A space for each character that XML bans, such as the vertical tab that Office uses in a cell."""
    return _ILLEGAL.sub(" ", text)


def narrow(markup: str) -> str:
    """A numeric reference for each character above U+FFFF, which MTurk refuses."""
    return _WIDE.sub(lambda wide: f"&#{ord(wide[0])};", markup)
