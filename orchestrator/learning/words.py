"""What little we assume about words. Text in other languages works without it, only a little less well."""

STEM_LETTERS = 4

FUNCTION_WORDS = frozenset(
    """
    a about after all also an and any are as at be been before being between both but by can could did do does for
    from had has have he her here him his how i if in into is it its may me more my no not of on one or other our out
    over she should so some such than that the their them then there these they this those to two up was we were what
    when where whether which while who whom whose will with would you your
    """.split()  # noqa: SIM905
)
# These frame a question, and say nothing of its subject.
FRAME_WORDS = frozenset(
    """
    according answer claim comment describe describes document express expresses implies imply indicate item mention
    mentions message passage said say says sentence show shows state states suggest suggests tell text true yes
    """.split()  # noqa: SIM905
)


def stem(word: str) -> str:
    """Truncation, which serves any language; Snowball's English stemmer did no better. Of a number, its length."""
    return "0" * len(word) if word.isdigit() else word[:STEM_LETTERS]


def is_content(word: str) -> bool:
    return word[:1].isalpha() and word not in FUNCTION_WORDS and (len(word) > 1 or not word.isascii())
