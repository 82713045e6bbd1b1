"""The staged engine on a real model, behind the OpenAI-compatible server at UTH_TEST_MODEL_URL."""

import json
import os

import pytest
import tomli_w

from tests.command import attempt
from uth_factcheck.demo import CLAIMS, demo_settings
from uth_idl.settings.factcheck import FactcheckSettings

URL, NAME = os.environ.get("UTH_TEST_MODEL_URL"), os.environ.get("UTH_TEST_MODEL", "any")

pytestmark = [pytest.mark.models, pytest.mark.skipif(not URL, reason="needs a model's server")]


@pytest.mark.parametrize("claim", CLAIMS[1:], ids=["true", "told only by satire"])
def test_it_refutes_no_claim_that_the_documents_leave_standing(tmp_path, claim):
    demo = demo_settings(FactcheckSettings())
    settings = {"provider": "openai", "model": NAME, "model_url": URL, "call_seconds": 600, "max_seconds": 1_500}
    settings |= {"search": "folder", "documents": demo.documents, "domains": demo.domains}
    (tmp_path / "uth.toml").write_text(tomli_w.dumps({"factcheck": settings}))
    done = attempt("factcheck", claim, ask="verify this", config=tmp_path / "uth.toml", verdicts=tmp_path, json=True)
    if done.status:
        assert any(reason in done.refusal(1) for reason in ("no usable answer", "the verifier failed"))
    else:
        assert json.loads(done.out)["outcome"] != "verified_refuted"
