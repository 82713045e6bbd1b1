"""The service, as a real process."""

import json

import httpx
import pytest

from tests.command import attempt, uth
from tests.processes import serving
from tests.site import CLEAN, LABELLED, NOW, SUSPENDED, TOO_FEW, YOUNG, bearer, build_site, in_process, token
from tests.stored import month_record, publish
from uth_idl.settings import StoreSettings
from uth_reporting.store import open_store

DECISION_ROUTES = ("/v1/me/standing", "/v1/me/report/posts")


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("site")


@pytest.fixture(scope="module")
def site(folder):
    return build_site(folder)


@pytest.fixture(scope="module")
def client(site, folder):
    with (
        (folder / "log").open("w") as log,
        serving(*site, "--now", NOW, "--quiet", log=log) as address,
        httpx.Client(base_url=address) as client,
    ):
        yield client


def test_the_report_and_the_download_are_the_bytes_of_uth_report(client, site):
    printed = uth("report", *site, user=LABELLED, now=NOW).out.removesuffix("\n")
    answer, file = (client.get(f"/v1/me/report{path}", headers=bearer(LABELLED)) for path in ("", "/download"))
    assert (answer.json()["reportJson"], answer.json()["reportInfo"]["reportPeriod"]) == (printed, "July 2026")
    assert (file.content, file.headers["content-disposition"]) == (
        printed.encode(),
        'attachment; filename="report-1-2026-07.json"',
    )


def test_a_month_can_be_named_and_a_wrong_one_is_refused(client):
    june, august, wrong = (
        client.get("/v1/me/report", params={"month": m}, headers=bearer(LABELLED))
        for m in ("2026-06", "2026-08", "July")
    )
    assert json.loads(june.json()["reportJson"])["postCount"] == "11"
    assert (august.json(), wrong.status_code) == ({"reportJson": None, "reportInfo": None}, 422)


def test_a_caller_is_checked_before_the_month_and_an_old_month_is_not_promised(client):
    assert client.get("/v1/users/1/report?month=x", headers=bearer(CLEAN)).status_code == 403
    assert "no longer kept" in client.get("/?month=2020-01", headers=bearer(CLEAN)).text


def test_someone_who_is_not_eligible_gets_the_checks_alone(client):
    answer = client.get("/v1/me/report", headers=bearer(TOO_FEW)).json()
    assert (answer["reportJson"], list(answer["reportInfo"]["eligibilityChecks"].values())) == (None, [False, True])
    assert client.get("/v1/me/report/download", headers=bearer(TOO_FEW)).status_code == 404


@pytest.mark.parametrize("path", ["report", "report/download", "report/posts", "months", "standing"])
def test_a_suspended_user_gets_nothing(client, path):
    answer = client.get(f"/v1/me/{path}", headers=bearer(SUSPENDED))
    assert (answer.status_code, answer.json()) == (403, {"detail": "the account is suspended"})


@pytest.mark.parametrize(
    "headers",
    [
        {},
        {"Authorization": "Bearer nonsense"},
        {"Authorization": f"Basic {token(1)}"},
        bearer(1, exp=1),
        bearer(1, exp=None),
        bearer(None),
        bearer("not an id"),
        bearer(-1),
        bearer(1, key="another secret, also of more than 32 bytes"),
        bearer(1, key=None, algorithm="none"),
    ],
)
def test_no_token_or_a_bad_one_gets_401(client, headers):
    answer = client.get("/v1/me/report", headers=headers)
    assert (answer.status_code, answer.headers["www-authenticate"], list(answer.json())) == (401, "Bearer", ["detail"])


def test_another_users_report_gets_403_whether_or_not_it_exists(client):
    answers = [
        client.get(f"/v1/users/{user}/report", headers=bearer(CLEAN, scope="uth:operator2"))
        for user in (LABELLED, 99, "x")
    ]
    assert len({(answer.status_code, answer.text) for answer in answers}) == 1
    assert answers[0].status_code == 403


def test_an_operator_reads_any_report_and_each_use_is_logged(client, folder):
    answer = client.get(f"/v1/users/{LABELLED}/report", headers=bearer("ops\nforged", scope="read uth:operator"))
    assert answer.json() == client.get("/v1/me/report", headers=bearer(LABELLED)).json()
    logged = json.loads((folder / "log").read_text().splitlines()[-1])
    assert (logged["caller"], logged["user"], logged["allowed"]) == ("ops\nforged", "1", True)


def test_responses_are_private_and_an_etag_saves_the_body(client):
    first = client.get("/v1/me/report", headers=bearer(LABELLED))
    again, other = (
        client.get("/v1/me/report", headers=bearer(user) | {"If-None-Match": first.headers["etag"]})
        for user in (LABELLED, CLEAN)
    )
    assert (again.status_code, again.content, other.status_code) == (304, b"", 200)
    assert all(
        found.headers["cache-control"].startswith("private") for found in (first, again, client.get("/v1/me/report"))
    )


def test_monitoring_needs_no_token_and_names_no_user(client):
    client.get("/v1/users/123456789/report")
    metrics = client.get("/metrics").text
    assert (client.get("/healthz").status_code, client.get("/readyz").status_code) == (200, 200)
    assert "uth_newest_month_age_seconds 1.2096e+06" in metrics
    assert "/v1/users/{id}/report" in metrics and "123456789/" not in metrics


def test_the_description_lists_the_routes_and_the_bearer_scheme(client):
    description = client.get("/openapi.json").json()
    assert description["paths"]["/v1/me/report"]["get"]["security"] == [{"bearer": []}]
    assert description["components"]["securitySchemes"]["bearer"]["scheme"] == "bearer"


def test_the_standing_and_the_posts_states_are_served_where_decisions_are_on(client, tmp_path):
    off = client.get("/v1/me/standing", headers=bearer(LABELLED))
    assert (off.status_code, off.json()) == (404, {"detail": "this needs the section decisions, which is off"})
    site = build_site(tmp_path, decisions=True)
    with in_process(site) as served:
        standing, posts = (served.get(path, headers=bearer(LABELLED)).json() for path in DECISION_ROUTES)
        statuses = {
            user: [served.get(path, headers=bearer(user)).status_code for path in DECISION_ROUTES]
            for user in (None, SUSPENDED, YOUNG, TOO_FEW)
        }
    assert standing == uth("standing", *site, user=LABELLED, now=NOW, format="json").json
    assert (standing["asOf"], standing["accountLabels"][0]["label"]) == ("2026-08-14", "ReadOnly")
    assert [(post["id"], post["date"], post["state"]) for post in posts["postLabels"][1]["posts"]] == [
        ("13", "2026-07-02", "holds"),
        ("12", "2026-07-01", "holds"),
        ("11", "2026-07-01", "lifted"),
    ]
    assert [post["state"] for post in posts["lateLabels"][0]["posts"]] == ["expired"] * 2
    assert statuses == {None: [401, 401], SUSPENDED: [403, 403], YOUNG: [404, 404], TOO_FEW: [200, 404]}


def test_a_first_publish_a_new_one_and_a_suspension_are_picked_up_without_a_restart(tmp_path):
    with (
        serving("--warehouse", tmp_path, "--now", "2026-09-15") as address,
        httpx.Client(base_url=address, headers=bearer(LABELLED)) as client,
    ):
        assert [client.get(path).status_code for path in ("/healthz", "/readyz", "/v1/me/report")] == [200, 503, 503]
        build_site(tmp_path)
        assert client.get("/v1/me/months").json() == {
            "months": ["2026-07", "2026-06"],
            "expected": "2026-08",
            "pending": True,
        }
        assert "The report for August 2026 is late: it was due on 10 September 2026" in client.get("/").text
        with open_store(str(tmp_path), StoreSettings()) as store:
            publish(store, {LABELLED: month_record(77)})
        assert client.get("/v1/me/report/download").json()["postCount"] == "77"
        uth("publish", warehouse=tmp_path, month="2026-07", rollback=True)
        assert client.get("/v1/me/report/download").json()["postCount"] == "40"
        uth("suspend", warehouse=tmp_path, user=LABELLED)
        assert client.get("/v1/me/report").status_code == 403


def test_several_workers_answer_and_count_their_requests_together(site):
    with serving(*site, "--now", NOW, "--workers", 2) as address:
        answers = [httpx.get(f"{address}v1/me/report", headers=bearer(CLEAN), timeout=60) for _ in range(6)]
        assert len({answer.json()["reportJson"] for answer in answers} - {None}) == 1
        metrics = httpx.get(f"{address}metrics").text
        assert 'uth_request_seconds_count{route="/v1/me/report",status="200"} 6.0' in metrics
        assert "uth_store_up 1.0" in metrics
        session = httpx.post(f"{address}sign-in", data={"token": token(CLEAN)}).cookies
        assert {httpx.get(address, cookies=session).status_code for _ in range(8)} == {200}
        httpx.post(f"{address}sign-out", cookies=session)
        assert {httpx.get(address, cookies=session).status_code for _ in range(8)} == {401}


def test_without_a_key_only_the_demo_starts_and_only_on_loopback(site, monkeypatch):
    monkeypatch.delenv("UTH_JWT_SECRET", raising=False)
    assert "set UTH_JWT_SECRET" in attempt("serve", *site).refusal()
    assert "listens only on 127.0.0.1" in attempt("serve", *site, demo=True, host="0.0.0.0").refusal()
    with serving(*site, "--demo", "--user", LABELLED, secret="") as address:
        assert "3 of 40 posts · 7.50%" in httpx.get(address).text
        assert httpx.get(address, headers={"Host": "other.example"}).status_code == 400
        assert httpx.get(f"{address}v1/users/2/report").status_code == 403
