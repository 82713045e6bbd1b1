"""The shipped alert rules, run by Prometheus's own tool on what a server with nothing published gives."""

import json
import subprocess
from pathlib import Path

import httpx
import pytest

from tests.processes import serving
from tests.site import NOW, build_site

RULES = Path(__file__).parents[2] / "conf" / "alerts.yml"


@pytest.mark.web
@pytest.mark.parametrize(("is_published", "firing"), [(False, 4), (True, 0)])
def test_the_alerts_fire_while_nothing_is_published(tmp_path, is_published, firing):
    with serving(*(build_site(tmp_path) if is_published else ["--warehouse", tmp_path]), "--now", NOW) as address:
        lines = httpx.get(f"{address}metrics").text.splitlines()
    gauges = dict(line.split() for line in lines if line.startswith("uth_") and "request" not in line)
    series = [{"series": name, "values": " ".join([value] * 500)} for name, value in gauges.items()]
    count = 'count(ALERTS{alertstate="firing"}) or vector(0)'
    check = {"expr": count, "eval_time": "8h", "exp_samples": [{"labels": "{}", "value": firing}]}
    test = {
        "rule_files": [str(RULES)],
        "tests": [{"interval": "1m", "input_series": series, "promql_expr_test": [check]}],
    }
    (tmp_path / "test.yml").write_text(json.dumps(test))
    subprocess.run(["promtool", "test", "rules", tmp_path / "test.yml"], check=True)
