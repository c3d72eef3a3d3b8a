"""What a campaign and a market compare in place of two long lists."""

from collections.abc import Iterable
from hashlib import sha256


def digest_of(ids: Iterable[str]) -> str:
    return sha256(" ".join(sorted(ids)).encode()).hexdigest()
