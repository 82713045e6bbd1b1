"""Asks a server that the operator has named."""

from collections.abc import Mapping
from typing import Any

import requests

from uth_net import USER_AGENT
from uth_reporting.web.last_good import FETCH_SECONDS


def http_session() -> requests.Session:
    session = requests.Session()
    session.headers["User-Agent"] = USER_AGENT
    return session


def json_at(url: str, headers: Mapping[str, str] | None = None) -> Any:
    with http_session() as http:
        answer = http.get(url, headers=headers, timeout=FETCH_SECONDS)
    answer.raise_for_status()
    return answer.json()
