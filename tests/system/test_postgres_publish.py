import psycopg
import pytest

from tests.command import attempt, uth
from tests.scenario import SERVED, SETTINGS


@pytest.mark.on_spark
@pytest.mark.postgres
def test_executors_load_postgres_and_it_serves_the_bytes_of_sqlite(house, postgres_url):
    from_sqlite = uth("export", **house, **SERVED).out
    (house["warehouse"] / "serving.sqlite").unlink()
    house["config"].write_text(f'{SETTINGS}[store]\nurl = "{postgres_url}"\nmax_connections = 2')
    uth("publish", month="2026-07", **house)
    assert uth("export", **house, **SERVED).out == from_sqlite != ""
    with psycopg.connect(postgres_url) as admin:  # each task loads in one transaction
        loads = admin.execute("SELECT count(DISTINCT xmin::text) FROM uth_values GROUP BY version").fetchall()
    assert max(loads) <= (2,)
    assert "was published to postgresql://" in attempt("erase", user=1, warehouse=house["warehouse"]).refusal()
    assert "hunter2" not in (house["warehouse"] / "manifest.json").read_text()
