"""What MTurk's API lays down for requester and marketplace alike: its XML documents, and its own qualifications."""

import re

APPROVAL_RATE = "000000000000000000L0"
APPROVED_HITS = "00000000000000000040"
MAX_BYTES = 65_535  # of a question's XML
NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
WIDE = re.compile("[\U00010000-\U0010ffff]")
_VERSIONS = {
    "HTMLQuestion": "2011-11-11",
    "ExternalQuestion": "2006-07-14",
    "QuestionForm": "2005-10-01",
    "AnswerKey": "2005-10-01",
    "QuestionFormAnswers": "2005-10-01",
}


def namespace(root: str) -> str:
    return f"http://mechanicalturk.amazonaws.com/AWSMechanicalTurkDataSchemas/{_VERSIONS[root]}/{root}.xsd"


def document(root: str, content: str) -> str:
    return f'<{root} xmlns="{namespace(root)}">{content}</{root}>'


def legal(text: str) -> str:
    """A space for each character that XML bans, such as the vertical tab that Office uses in a cell."""
    return NOT_XML.sub(" ", text)


def narrow(markup: str) -> str:
    """A numeric reference for each character above U+FFFF, which MTurk refuses."""
    return WIDE.sub(lambda wide: f"&#{ord(wide[0])};", markup)
