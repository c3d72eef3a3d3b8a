"""Holds our requests and the stand-in's replies to Prolific's OpenAPI specification, so they can't merely agree.

The specification is not ours to ship: PROLIFIC_OPENAPI names a copy of https://docs.prolific.com/openapi.yaml.
"""

import json
import os
import re
from pathlib import Path
from urllib.parse import parse_qsl

import pytest
import yaml
from jsonschema import Draft202012Validator, ValidationError

from orchestrator.marketplaces.prolific.stand_in.api import Api
from testbed.world import HOUR

pytestmark = pytest.mark.skipif(
    not os.environ.get("PROLIFIC_OPENAPI"), reason="PROLIFIC_OPENAPI does not name a copy of Prolific's specification"
)

# Where we follow Prolific's guides and its own client instead. docs/reference/prolific.md lists these.
UNLISTED_QUERIES = {"/api/v1/participant-groups/": {"workspace_id"}}  # there, it is a member of `filter`
UNLISTED_MEMBERS = {"_links", "meta", "is_underpaying"}  # of a list, and of a study
# A value must fit exactly one option of these, and every right value fits two. We ask for at least one.
OVERLAPPING = ["FilterListResultsItems", "RangeFilterSelectedRangeLower", "RangeFilterSelectedRangeUpper"]


class Specification:
    def __init__(self, path):
        self.document = yaml.load(path.read_text(encoding="utf-8"), getattr(yaml, "CSafeLoader", yaml.SafeLoader))
        for name in OVERLAPPING:
            schema = self.document["components"]["schemas"][name]
            schema["anyOf"] = schema.pop("oneOf")

    def operation(self, method, path):
        """The template, and its operation. A fixed segment wins over a parameter."""
        paths = self.document["paths"]
        fitting = [each for each in paths if re.fullmatch(re.sub(r"\{\w+\}", "[^/]+", each), path)]
        template = min(fitting, key=lambda each: each.count("{"))
        return template, paths[template][method.lower()]

    def validate(self, schema, value):
        checker = Draft202012Validator.FORMAT_CHECKER
        whole = {**schema, "components": self.document["components"]}
        Draft202012Validator(whole, format_checker=checker).validate(value)

    def unlisted(self, schema, value):
        """Members that the schema doesn't name. It tolerates them, and so would tolerate a misspelling."""
        if "$ref" in schema:
            return self.unlisted(self.document["components"]["schemas"][schema["$ref"].rpartition("/")[2]], value)
        if options := schema.get("oneOf") or schema.get("anyOf"):
            return min((self.unlisted(option, value) for option in options if option != {"type": "null"}), key=len)
        if isinstance(value, list):
            return set().union(*(self.unlisted(schema.get("items", {}), item) for item in value))
        if not isinstance(value, dict) or not (known := schema.get("properties")):
            return set()
        return set().union(*(self.unlisted(known[key], value[key]) if key in known else {key} for key in value))

    def check(self, method, path, query, body, status, reply):
        """Returns the reply's unlisted members."""
        template, operation = self.operation(method, path)
        parameters = {each["name"]: each for each in operation.get("parameters", ()) if each["in"] == "query"}
        given = dict(parse_qsl(query))
        assert given.keys() - parameters.keys() <= UNLISTED_QUERIES.get(template, set()), (path, query)
        if template not in UNLISTED_QUERIES:
            assert {name for name, each in parameters.items() if each.get("required")} <= given.keys(), path
        for name in given.keys() & parameters.keys():
            schema = parameters[name]["schema"]
            self.validate(
                schema, given[name] if schema.get("type") not in {"integer", "boolean"} else json.loads(given[name])
            )
        assert (body is not None) == ("requestBody" in operation), (method, path)
        if body is not None:
            schema = operation["requestBody"]["content"]["application/json"]["schema"]
            self.validate(schema, body)
            assert not self.unlisted(schema, body), (method, path)
        schema = operation["responses"]["400" if status >= 400 else str(status)]["content"]["application/json"][
            "schema"
        ]
        self.validate(schema, reply)
        return self.unlisted(schema, reply)


@pytest.fixture(scope="module")
def specification():
    return Specification(Path(os.environ["PROLIFIC_OPENAPI"]))


def use_everything(w):
    w.campaign.check()
    w.tick()
    late, cheat, slow = w.arrive(), w.join().hand_in(), w.arrive()
    late.hold.submit()
    late.becomes("RETURNED")
    w.tick()
    slow.finish()
    w.service.follows_groups = False
    w.campaign.set_standing([late.submission.participant], "blocked")
    w.tick()
    for _ in range(2):
        w.arrive(late.submission.participant).finish()
    w.fill()
    w.tick()
    cheat.becomes("RETURNED")
    w.join().browser.open(f"{w.market.url}/arrive?PROLIFIC_PID=a&STUDY_ID={w.study.id}&SESSION_ID=b")
    w.site_is_up = False
    w.tick()
    w.site_is_up = True
    w.tick()
    w.arrive().finish()
    w.market.advance(HOUR)
    w.campaign.stop()
    w.assert_settled()
    w.service.test_participants = set()
    w.campaign.test_study("tester@example.org", say=lambda _: w.arrive().say_yes_to_all().hand_in())


def test_every_request_and_reply_follows_the_specification(world, specification):
    w = world(
        numbers=300,
        toy={"batch": 150},
        marketplace={"countries": ["Canada"], "languages": ["French"], "content_warning": "explicit"},
    )
    w.put_proxy_in_front()
    use_everything(w)
    assert {route.name for route in Api(w.service, "").app().routes} - w.wire.calls.keys() == {"complete"}
    actions = {body["action"] for _, path, _, body, *_ in w.exchanges if path.endswith("/transition/")}
    assert actions == {"PUBLISH", "PAUSE", "START", "STOP", "APPROVE"}
    assert any(method == "PATCH" and "submissions_config" in body for method, _, _, body, *_ in w.exchanges)
    assert any(status == 404 for *_, status, _ in w.exchanges)
    assert set().union(*(specification.check(*exchange) for exchange in w.exchanges)) == UNLISTED_MEMBERS


@pytest.mark.parametrize(
    "body", [{"reward": "0.20", "total_available_places": 1}, {"reward": 20, "total_available_places": 1, "place": 2}]
)
def test_a_wrong_request_would_be_noticed(specification, body):
    with pytest.raises((ValidationError, AssertionError)):
        specification.check("POST", "/api/v1/study-cost-calculator/", "", body, 200, {"total_cost": 27})
