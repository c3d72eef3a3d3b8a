"""A requester and workers for the market's tests."""

import json
from contextlib import ExitStack, closing, contextmanager
from functools import cache
from urllib.parse import urljoin

import boto3
import httpx
import pytest
from botocore.auth import SigV4Auth
from botocore.awsrequest import AWSRequest
from botocore.config import Config
from botocore.credentials import Credentials
from botocore.exceptions import ClientError

from orchestrator.hits.forms import parse_answers
from orchestrator.market.requester.endpoint import TARGET_PREFIX
from orchestrator.simulation.market.browser import Browser
from testbed.market_load import html_question

HOUR, DAY = 3600, 86_400
PAGE = html_question('<!DOCTYPE html><form><input name="animal"><input type="submit"></form>')
HIT = {
    "Title": "Animals",
    "Description": "Name the animal.",
    "Reward": "0.50",
    "AssignmentDurationInSeconds": 600,
    "LifetimeInSeconds": HOUR,
    "Question": PAGE,
}

_session = cache(boto3.Session)


def client_for(url, key_id, secret):
    config = Config(retries={"total_max_attempts": 1})
    keys = {"aws_access_key_id": key_id, "aws_secret_access_key": secret}
    return _session().client("mturk", "us-east-1", endpoint_url=url, config=config, **keys)


@contextmanager
def refused(code, wording=""):
    with pytest.raises(ClientError) as caught:
        yield
    response = caught.value.response
    assert response.get("TurkErrorCode", response["Error"]["Code"]).removeprefix("AWS.MechanicalTurk.") == code
    assert wording in response["Error"]["Message"]


class Place(ExitStack):
    def __init__(self, market):
        super().__init__()
        self.market, self.url = market, market.url
        self.mturk = self.enter_context(closing(client_for(market.url, market.key_id, market.secret)))
        self.http = self.enter_context(httpx.Client(base_url=market.url, verify=False, trust_env=False))
        self.connection = self.enter_context(closing(Browser.connect(market.url)))

    def signed(self, operation, body):
        headers = {"X-Amz-Target": TARGET_PREFIX + operation, "Content-Type": "application/x-amz-json-1.1"}
        request = AWSRequest("POST", self.url + "/", headers, body)
        SigV4Auth(Credentials(self.market.key_id, self.market.secret), "mturk-requester", "us-east-1").add_auth(request)
        return dict(request.headers)

    def call(self, operation, **members):
        """For the members and operations that boto3 doesn't know."""
        body = json.dumps(members).encode()
        return self.http.post("/", content=body, headers=self.signed(operation, body)).json()

    def hit(self, **changes):
        return self.call("CreateHIT", **HIT | changes)["HIT"]["HITId"]

    def state(self, hit):
        """The status, and the slots that are available, pending and completed."""
        found = self.mturk.get_hit(HITId=hit)["HIT"]
        return found["HITStatus"], *(found[f"NumberOfAssignments{n}"] for n in ("Available", "Pending", "Completed"))

    def assignments(self, hit):
        return self.mturk.list_assignments_for_hit(HITId=hit, MaxResults=100)["Assignments"]

    def answers(self, hit):
        return [parse_answers(each["Answer"]) for each in self.assignments(hit)]

    def qualification(self, name="Zoology", **more):
        fixed = {"Name": name, "Description": "Knows animals.", "QualificationTypeStatus": "Active"}
        return self.mturk.create_qualification_type(**fixed | more)["QualificationType"]["QualificationTypeId"]

    def stranger(self):
        return Browser(self.connection, attempts=1)

    def worker(self, name="AANN"):
        return Worker(self.stranger(), self.market.invite(name))


class Worker:
    def __init__(self, browser, link):
        self.browser, self.link = browser, link
        self.hidden = browser.open(link).layout.forms[0].filled({})

    def get(self, path):
        return self.browser.open(urljoin(self.link, path))

    def post(self, path, **values):
        return self.browser.open(urljoin(self.link, path), self.hidden | values)

    def accept(self, hit, **values):
        return self.post(f"/hit/{hit}/accept", **values)

    def hold(self, hit):
        """The assignment's id."""
        page = self.accept(hit)
        assert page.layout.frame, page.html
        return page.url.rpartition("/")[2]

    def submit(self, assignment, **values):
        form = {"assignmentId": assignment} | (values or {"animal": "otter"})
        return self.browser.open(urljoin(self.link, "/mturk/externalSubmit"), form)

    def do(self, hit, **values):
        assignment = self.hold(hit)
        assert self.submit(assignment, **values).status == 200
        return assignment


def requirement(type_id, comparator, *values, **more):
    member = "LocaleValues" if values and isinstance(values[0], dict) else "IntegerValues"
    wanted = {"QualificationTypeId": type_id, "Comparator": comparator, **more}
    return {"QualificationRequirements": [wanted | ({member: list(values)} if values else {})]}
