"""AWS Signature Version 4, from the side that checks it."""

import hmac
import re
import time
from datetime import datetime
from hashlib import sha256

from starlette.requests import Request

SERVICE = "mturk-requester"
MAX_SKEW = 900  # seconds between the signer's clock and the wall clock, as at AWS
MUST_BE_SIGNED = {"host", "x-amz-date", "x-amz-target"}

_AUTHORIZATION = re.compile(
    r"AWS4-HMAC-SHA256 +Credential=(?P<key_id>[^/]+)/(?P<scope>\d{8}/[\w-]+/[\w-]+/aws4_request), *"
    r"SignedHeaders=(?P<headers>[a-z0-9;_-]+), *Signature=(?P<signature>[0-9a-f]{64})"
)


class Unauthorized(Exception):
    """One of the errors that AWS's front door gives, before any service sees the request."""

    def __init__(self, kind: str, message: str) -> None:
        super().__init__(message)
        self.kind = kind


def verify(request: Request, body: bytes, key_id: str, secret: str) -> None:
    """The request must be a `POST /` with no query. Any region will do."""
    if "authorization" not in request.headers:
        raise Unauthorized("MissingAuthenticationTokenException", "Missing Authentication Token")
    claim = _AUTHORIZATION.fullmatch(request.headers["authorization"])
    if not claim or not MUST_BE_SIGNED.issubset(names := claim["headers"].split(";")):
        raise Unauthorized("IncompleteSignatureException", "The Authorization header is not a full signature.")
    if claim["key_id"] != key_id:
        raise Unauthorized(
            "UnrecognizedClientException",
            "The security token included in the request is invalid. "
            "`orchestrator market keys` prints this market's keys.",
        )
    stamp = _fresh_stamp(request)
    headers = "".join(f"{name}:{' '.join(','.join(request.headers.getlist(name)).split())}\n" for name in names)
    canonical = f"POST\n/\n{request.url.query}\n{headers}\n{claim['headers']}\n{sha256(body).hexdigest()}"
    signed = f"AWS4-HMAC-SHA256\n{stamp}\n{claim['scope']}\n{sha256(canonical.encode()).hexdigest()}"
    digest = f"AWS4{secret}".encode()
    for part in (stamp[:8], claim["scope"].split("/")[1], SERVICE, "aws4_request", signed):
        digest = hmac.digest(digest, part.encode(), "sha256")
    if not hmac.compare_digest(digest.hex(), claim["signature"]):
        raise Unauthorized(
            "InvalidSignatureException",
            "The request signature we calculated does not match the signature you provided. "
            "Check the secret, and that any proxy passes on the Host header.",
        )


def _fresh_stamp(request: Request) -> str:
    stamp = request.headers.get("x-amz-date", "")
    try:
        skew = abs(datetime.fromisoformat(stamp).timestamp() - time.time())
    except ValueError:
        raise Unauthorized("IncompleteSignatureException", "X-Amz-Date is missing or malformed.") from None
    if skew > MAX_SKEW:
        raise Unauthorized(
            "InvalidSignatureException",
            f"Signature expired: {stamp} is more than {MAX_SKEW // 60} minutes from the market's clock.",
        )
    return stamp
