"""Which verdicts there are about each post. The folder is the only store, and new files are picked up as they come."""

import logging
import threading
from collections import defaultdict
from datetime import datetime
from typing import NamedTuple

from uth_factcheck.frozen import Altered, Verdicts
from uth_factcheck.records import Outcome, Verdict
from uth_idl.dossiers import label_key
from uth_importers.verdicts.gate import FINDINGS

log = logging.getLogger(__name__)


class _Check(NamedTuple):
    time: datetime
    verdict_id: str


class Index:
    def __init__(self, verdicts: Verdicts, secret: str | None) -> None:
        self._verdicts, self._secret, self._lock = verdicts, secret, threading.Lock()
        self._read: set[str] = set()
        self._by_post: dict[str, list[_Check]] = defaultdict(list)
        self._by_label_key: dict[str, list[_Check]] = defaultdict(list)

    def _add(self, verdict: Verdict) -> None:
        """Only those that can give or remove a label."""
        post, check = verdict.target_tweet_id, _Check(verdict.invocation_time, verdict.invocation_id)
        if not post or verdict.advisory or verdict.action_outcome is Outcome.DECLINED:
            return
        self._by_post[post].append(check)
        if self._secret and (finding := FINDINGS.get(verdict.action_outcome)):
            self._by_label_key[label_key(self._secret, post, finding.label)].append(check)

    def _refresh(self) -> None:
        with self._lock:
            for verdict_id in self._verdicts.ids() - self._read:
                self._read.add(verdict_id)
                try:
                    if verdict := self._verdicts.find(verdict_id):
                        self._add(verdict)
                except Altered as error:
                    log.warning("%s", error)

    def behind_label(self, key: str) -> str | None:
        """The id of the newest verdict that gave a post this label."""
        self._refresh()
        checks = self._by_label_key.get(key)
        return max(checks).verdict_id if checks else None

    def later_than(self, verdict: Verdict) -> str | None:
        """The id of the newest verdict about the same post, if that is a later one."""
        self._refresh()
        newest = max(self._by_post.get(verdict.target_tweet_id, []), default=None)
        return newest.verdict_id if newest and newest.time > verdict.invocation_time else None
