"""Whether a column holds personal data, judged by its name and by its values."""

import re
import unicodedata
from collections.abc import Sequence

SAMPLE = 2_000  # cells, spread over the column
LONGEST = 2_000  # characters of a cell that are searched
SHARE = 0.1  # of the filled cells. It is low, since showing a column by mistake costs more than hiding one

# These are matched against whole words of the name, so `microphone` and `hotel` are not personal.
_NAMES = re.compile(
    r"\b(e ?mail\w*|\w*pass ?word\w*|passwd|pwd|pw|pass ?(code|phrase)|passwort|secret|(api|access|auth) ?(key|token)"
    r"|user ?pass|birth ?(date|day|dt)\w*|(date ?of|of) ?birth|birth$|bdate|bday|dob|d o b"
    r"|geburtsdatum|naissance|nacimiento|salary|diagnosis)\b"
)
_NAMES_OF_NUMBERS = re.compile(
    r"\b(ssn\w*|s s n|ss$|ss ?(no|nr|num\w*|id)|soc\w* ?(sec|ins)\w*|social$|nat\w* ?(id\w*|ins\w*|reg\w*|no|num\w*)"
    r"|ni ?(no|num\w*)|nin|sin|i?tin|tax ?(payer|id|no|num|file|code)\w*|nhs|medica(re|id)|mrn|medical ?record\w*"
    r"|passport\w*|driv\w*( s)? ?lic\w*|licen[cs]e ?(no|num\w*)|id ?card|identity|person\w* ?(id|no|num\w*)"
    r"|aadh?aa?r|cpf|curp|dni|nie|bsn|pesel|nric|fiscale|iban|bank ?acc\w*|(account|acct|card|cc) ?(no|num\w*)"
    r"|(credit|debit) ?card\w*|routing|sort ?code|cvv|cvc|pin|income|born|citizen\w* ?(id|no|num\w*)"
    r"|(tele|cell|home|work|mobile)?phone\w*|tele?fono?|tel|mobile|cell|fax|whatsapp|(contact|mob|ph) ?(no|num\w*))\b"
    r"|電話|电话|身份证|マイナンバー|생년월일|주민"
)
_NUMBER = re.compile(r"\d(\W{0,2}\d){2}")
_VALUES = re.compile(
    r"""
    \w@[\w-]+\.[^\W\d]{2}                                           # an e-mail address
    | (?<![\w-])\d{3}([- ])\d\d\1\d{4}(?![\w-])                     # a US social security number
    | \b[A-Z]{2}\ ?\d\d\ ?\d\d\ ?\d\d\ ?[A-D]$                      # a UK national insurance number
    | \b\d{3}\.\d{3}\.\d{3}-\d\d\b | ^\d{17}[\dX]$                  # a Brazilian or a Chinese national id
    | ^\d{4}([- ])\d{4}\2\d{4}$ | ^\d{6}(\d\d)?-\d{4}(\d{3})?$      # an Indian, Nordic or Korean one
    | (?<![\w.-])[3-6]\d{3}([- ]?\d){11,12}(?![\w-])                # a payment card
    | \b[A-Z]{2}\d\d\ ?[A-Z\d]{4}(\ ?\d){7,}                        # an IBAN
    | (?<![\w-])(\(\d{3}\)\ ?|(1-)?\d{3}[-./ ]\ ?)\d{3}[-. ]\d{4}(?![\w-])  # a North American telephone number
    | ^\+\d([-.\ ()]{0,2}\d){8,14}$ | ^\(?0(?=(\D*\d){9})\d{1,4}\)?([- ]\d{2,8}){1,4}$  # any other
    | ^\$(2[aby]|argon2\w*|[156])\$ | ^pbkdf2                       # a password's hash
    """,
    re.VERBOSE,
)


def is_personal(name: str, cells: Sequence[str]) -> bool:
    """A name such as `phone` counts only over cells with a number in them, since it may also be a kind of product."""
    filled = list(filter(None, cells))
    sample = [unicodedata.normalize("NFKC", cell[:LONGEST]) for cell in filled[:: len(filled) // SAMPLE + 1]]

    def common(pattern: re.Pattern[str]) -> bool:
        return sum(bool(pattern.search(cell)) for cell in sample) >= max(1, SHARE * len(sample))

    plain = re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFKD", name))  # without accents
    parted = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", unicodedata.normalize("NFC", plain))
    words = " ".join(re.findall(r"[^\W\d_]+", parted.casefold()))
    return bool(_NAMES.search(words) or (_NAMES_OF_NUMBERS.search(words) and common(_NUMBER))) or common(_VALUES)
