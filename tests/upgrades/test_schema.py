"""docs/openapi.json is the API as it was reviewed."""

import json
import os

from django.urls import reverse

from tests.support.processes import ROOT

REVIEWED = ROOT / "docs" / "openapi.json"


def test_the_api_is_the_one_that_was_reviewed(client):
    served = client.get(reverse("signoff:api:schema")).json()
    assert served["paths"]
    if os.environ.get("SIGNOFF_TEST_ACCEPT"):
        REVIEWED.write_text(json.dumps(served, indent=1, sort_keys=True, ensure_ascii=False) + "\n")
    advice = (
        "If the API is meant to change: SIGNOFF_TEST_ACCEPT=1 pytest tests/upgrades/test_schema.py, and read the diff."
    )
    assert served == json.loads(REVIEWED.read_text()), advice
