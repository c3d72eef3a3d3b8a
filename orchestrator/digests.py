"""What is compared in place of long texts and lists."""

from collections.abc import Iterable
from hashlib import blake2b, sha256


def digest_of(ids: Iterable[str]) -> str:
    return sha256(" ".join(sorted(ids)).encode()).hexdigest()


def short_digest(texts: Iterable[str]) -> str:
    """Of texts that hold no NUL, in their order."""
    return blake2b("\0".join(texts).encode(), digest_size=8).hexdigest()
