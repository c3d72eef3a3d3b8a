"""The API's parameters and their limits. boto3 checks neither patterns nor lengths, so the server has to."""

from typing import Annotated, Any, Literal, NotRequired, TypeAlias

from pydantic import AfterValidator, Field
from typing_extensions import TypedDict  # pydantic needs this one before Python 3.12

from orchestrator.money import Cents, to_decimal
from orchestrator.mturk_formats import NOT_XML, WIDE

YEAR, MONTH = 31_536_000, 2_592_000  # seconds
MAX_SLOTS = 1_000_000_000

Reply: TypeAlias = dict[str, Any]


def _plain(text: str) -> str:
    if NOT_XML.search(text):
        raise ValueError("it holds a control character")
    return text


def _narrow(xml: str) -> str:
    if WIDE.search(xml):
        raise ValueError("it holds a character above U+FFFF; write a reference such as &#128512; instead")
    return xml


Id = Annotated[str, Field(pattern=r"^[A-Z0-9]+$", max_length=64)]
Name = Annotated[str, Field(min_length=1, max_length=255)]
Token = Annotated[str, Field(min_length=1, max_length=64)]
Amount = Annotated[str, Field(pattern=r"^[0-9]{1,7}(\.[0-9]{0,2})?$")]
Title = Annotated[str, Field(min_length=1, max_length=128)]
Description = Annotated[str, Field(min_length=1, max_length=2000)]
Keywords = Annotated[str, Field(max_length=1000)]
Annotation = Annotated[str, Field(max_length=255)]
Feedback = Annotated[str, Field(max_length=1024), AfterValidator(_plain)]
Reason = Annotated[str, Field(min_length=1, max_length=4096)]
Xml = Annotated[str, Field(min_length=1), AfterValidator(_narrow)]
Duration = Annotated[int, Field(ge=30, le=YEAR)]
Delay = Annotated[int, Field(ge=0, le=MONTH)]
Seconds = Annotated[int, Field(ge=0, le=YEAR)]
Timestamp = Annotated[float, Field(allow_inf_nan=False, le=253_402_300_799)]  # the end of the year 9999
Slots = Annotated[int, Field(ge=1, le=MAX_SLOTS)]
Integer = Annotated[int, Field(ge=-(2**31), lt=2**31)]
PageSize = Annotated[int, Field(ge=1, le=100)]
PageToken = Annotated[str, Field(pattern=r"^[0-9]{1,18}$")]


class Locale(TypedDict):
    Country: Annotated[str, Field(min_length=2, max_length=2)]
    Subdivision: NotRequired[Annotated[str, Field(min_length=1, max_length=3)]]


class QualificationRequirement(TypedDict):
    QualificationTypeId: Id
    Comparator: Literal[
        "LessThan",
        "LessThanOrEqualTo",
        "GreaterThan",
        "GreaterThanOrEqualTo",
        "EqualTo",
        "NotEqualTo",
        "Exists",
        "DoesNotExist",
        "In",
        "NotIn",
    ]
    IntegerValues: NotRequired[Annotated[list[Integer], Field(max_length=15)]]
    LocaleValues: NotRequired[Annotated[list[Locale], Field(max_length=30)]]
    RequiredToPreview: NotRequired[bool]
    ActionsGuarded: NotRequired[Literal["Accept", "PreviewAndAccept", "DiscoverPreviewAndAccept"]]


class Allowance(TypedDict):
    Name: Name
    Uses: Annotated[Integer, Field(ge=0)]
    Limit: Annotated[Integer, Field(ge=0)]


Requirements = Annotated[list[QualificationRequirement], Field(max_length=10)]
ExclusionKeys = Annotated[list[Name], Field(max_length=10_000)]


def dollars(cents: Cents) -> str:
    return str(to_decimal(cents))


def present(**members: object) -> Reply:
    """MTurk leaves out the members that don't apply."""
    return {name: value for name, value in members.items() if value is not None}
