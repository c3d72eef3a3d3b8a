"""Counts and lengths of time in words, the same in every message and page."""

HOUR, DAY = 3600, 86_400


def counted(count: float, one: str, many: str = "") -> str:
    """Such as "1 worker" or "1,200 workers". Give `many` where it takes more than an "s", as in "HITs are"."""
    return f"{count:,.0f} {one if round(count) == 1 else many or one + 's'}"


def duration(seconds: float, *, of_work: bool = False) -> str:
    """Rounded to the unit that a person would use. Time `of_work` is paid by the hour, so it is never in days."""
    if of_work and seconds >= HOUR:
        return f"{seconds / HOUR:,.1f} h"
    for unit, size in (("days", DAY), ("h", HOUR), ("min", 60)):
        if seconds >= 2 * size or (seconds == size and unit != "days"):
            return f"{seconds / size:.0f} {unit}"
    return f"{seconds:.0f} s"
