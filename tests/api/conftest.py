import jsonschema
import pytest
from django.test import Client

from workflows.core import jsontext
from workflows.directory import tokens

ROOT = "/api/v1/workflow/"


def _as_json_schema(schema):
    """OpenAPI 3.0's `nullable` in JSON Schema's words, and with no keys beyond those described."""
    if isinstance(schema, list):
        return list(map(_as_json_schema, schema))
    if not isinstance(schema, dict):
        return schema
    plain = {key: _as_json_schema(value) for key, value in schema.items()}
    if plain.get("type") == "object" and "properties" in plain and "code" not in plain.get("required", ()):
        plain.setdefault("additionalProperties", False)
    return {"anyOf": [{"type": "null"}, plain]} if plain.pop("nullable", False) is True else plain


@pytest.fixture(scope="session")
def described():
    return _as_json_schema(Client().get(ROOT + "schema").json())


class Caller:
    """A program with a token. Every answer that it gets is held to the OpenAPI document."""

    def __init__(self, described, user, company, headers):
        self.described = described
        self.token, self.secret = tokens.issue(user, company, "Tests")
        self.headers = {"Authorization": f"Bearer {self.secret}", **headers}

    def get(self, route, **query):
        return self.call("GET", route, query_params=query)

    def post(self, route, body=None, /, *, key=None, **fields):
        data = body if isinstance(body, bytes) else jsontext.encode(fields if body is None else body)
        return self.call("POST", route, data=data, headers={} if key is None else {"Idempotency-Key": key})

    def call(self, method, route, headers=None, content_type="application/json", **options):
        address = route if route.startswith("http") else ROOT + route
        headers = self.headers | (headers or {})
        answer = Client().generic(method, address, headers=headers, content_type=content_type, **options)
        answer.body = jsontext.loads(answer.content) if answer.content else None
        answer.outcome = answer.status_code
        if answer.status_code >= 400:
            answer.outcome = answer.status_code, answer.body["code"]
            assert answer["Content-Type"] == "application/problem+json"
            assert answer.body["status"] == answer.status_code and answer.body["title"] and answer.body["detail"]
        elif answer.content:
            operation = self.described["paths"]["/" + answer.resolver_match.route.replace("<str:id>", "{id}")]
            shape = operation[method.lower()]["responses"][str(answer.status_code)]["content"]["application/json"]
            schema = {**shape["schema"], "components": self.described["components"]}
            jsonschema.Draft7Validator(schema).validate(answer.body)
        return answer

    def purchase(self, amount=5000, **fields):
        context = {"title": "Desk", "amount": amount}
        return self.post("instances/start", workflow="PurchaseApproval", context=context, **fields)

    def ids(self, route, **query):
        return [row["id"] for row in self.get(route, **query).body["results"]]


@pytest.fixture
def api(described):
    """`api(user)`, or `api(user, company)` for a token that is limited to it. `chosen` is sent as X-Company."""
    return lambda user, company=None, chosen=None: Caller(
        described, user, company, {"X-Company": chosen} if chosen else {}
    )


@pytest.fixture
def shop(office):
    """The office with the purchase workflow."""
    from tests.support import xml

    office.definition = office.publish(xml.example("purchase.xml"))
    return office
