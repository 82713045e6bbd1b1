"""Records in the outside formats."""

import gzip
import json
import sqlite3
from contextlib import closing

from tests.world import at
from uth_idl.days import DAY_MS, SNOWFLAKE_EPOCH_MS, from_ms


def iso(ms):
    return from_ms(ms).isoformat().replace("+00:00", "Z")


def save(file, records):
    data = "".join(json.dumps(record) + "\n" for record in records).encode()
    file.write_bytes(gzip.compress(data) if file.suffix == ".gz" else data)
    return file


def dataset(folder, name):
    return [
        json.loads(line) for file in sorted((folder / name).glob("*.jsonl")) for line in file.read_text().splitlines()
    ]


def written(folder):
    """Every dataset file and catalog, by name."""
    return {
        file.relative_to(folder): file.read_bytes() for file in folder.rglob("*") if file.suffix in (".jsonl", ".toml")
    }


def in_ledger(out, script):
    with closing(sqlite3.connect(out / "imports.sqlite")) as db:
        db.executescript(script)


def let_a_day_pass(out):
    """For the fetches into that folder."""
    in_ledger(out, "UPDATE atproto_tried_authors SET day = day - 1")
    in_ledger(out, f"UPDATE atproto_asked_for SET time_ms = time_ms - {DAY_MS}")


def snowflake(ms):
    return str((ms - SNOWFLAKE_EPOCH_MS) << 22)


def tweet(ms, role, parent=None, handle="author", **more):
    own = {"status_id": snowflake(ms), "handle": handle, "text": "secret text", "role": role, "created_at": iso(ms)}
    return own | {"parent_status_id": parent and snowflake(parent)} | more


def thread(day=1, **changes):
    """The reply is at 01:00 and the evidence at 02:00."""
    tweets = [
        tweet(at(day), "original_post", handle="secret_tagger"),
        tweet(at(day, 1), "ai_reply", at(day)),
        tweet(at(day, 2), "evidence", at(day, 1), "secret_tagger"),
    ]
    own = {"id": f"sample-{day}", "platform": "x", "collected_at": iso(at(100)), "labels": ["ai_generated_reply"]}
    return own | {"notes": "by secret_tagger", "tweets": tweets} | changes


def inferred(day):
    own = {"id": "i", "platform": "x", "source_id": snowflake(at(day, 1)), "collected_at": iso(at(100))}
    return own | {"labels": ["ai_generated_reply"], "reply_author": {"handle": "Author"}}


def verdict(
    post, ms, outcome="verified_refuted", urls=("https://a.example.org/1", "https://www.bbc.co.uk/2"), **changes
):
    sources = [{"url": url, "tier": "reputable-news"} for url in urls]
    findings = {
        "refuted_propositions": [{"is_central": True, "refuting_sources": sources}],
        "contextual_findings": [{"is_central": True, "citing_sources": sources}],
    }
    return {
        "invocation_id": f"run-{ms}",
        "invocation_time": iso(ms),
        "target_tweet_id": post,
        "action_outcome": outcome,
        "source_quality_table": sources,
        "consolidated_findings": findings,
        "presentation_payload": {
            "counter_fact": "No.",
            "context_note": "Also.",
            "primary_sources_to_cite": sources[:1],
        },
    } | changes


def save_verdicts(folder, verdicts):
    folder.mkdir(exist_ok=True)
    for number, one in enumerate(verdicts):
        (folder / f"{number}.json").write_text(json.dumps(one, indent=2))
    return folder
