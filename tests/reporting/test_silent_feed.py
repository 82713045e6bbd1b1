"""While a feed is silent, the standing says since when nothing is known."""

import pytest

from tests.command import uth
from tests.site import CLEAN, LABELLED, NOW, TOO_FEW, bearer, build_site, in_process


@pytest.fixture(scope="module")
def silent(tmp_path_factory):
    return build_site(tmp_path_factory.mktemp("silent"), decisions=True, silent_since=20260812)


def test_the_json_gains_one_key_which_the_api_describes(silent, tmp_path):
    usual = uth("standing", *build_site(tmp_path, decisions=True), user=LABELLED, now=NOW).json
    client = in_process(silent)
    served = client.get("/v1/me/standing", headers=bearer(LABELLED)).json()
    assert "nothingKnownSince" not in usual and served == usual | {"nothingKnownSince": "2026-08-12"}
    described = client.get("/openapi.json").json()["components"]["schemas"]["StandingAnswer"]
    assert (list(described["properties"]), described["required"]) == (list(served), list(usual))


@pytest.mark.parametrize("user", [CLEAN, LABELLED])
def test_the_text_does_not_speak_for_the_last_day_run(silent, user):
    text = uth("standing", *silent, user=user, now=NOW, format="text").out
    assert text.startswith("Nothing is known since 2026-08-12 (UTC).") and "2026-08-14" not in text
    assert ("ReadOnly" in text) == (user == LABELLED)


@pytest.mark.parametrize(
    ("user", "last_known"),
    [
        (CLEAN, ""),
        (LABELLED, "The last we knew, 3 labels limited your account and posts. "),
        (TOO_FEW, "The last we knew, 1 label limited your posts. "),
    ],
)
def test_the_page_gives_no_all_clear_and_does_not_say_now(silent, user, last_known):
    page = in_process(silent).get("/", headers=bearer(user)).text
    assert "<h1>Nothing is known about your labels since 12 August 2026</h1>" in page
    assert 'class="card verdict plain"' in page and f"lifted since. {last_known}What this page says" in page
