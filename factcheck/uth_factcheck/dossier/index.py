"""Which verdicts there are about each post. The folder is the only store, and new files are picked up as they come."""

import logging
import threading
from collections import defaultdict
from typing import NamedTuple

from uth_factcheck.frozen import Altered, Verdicts
from uth_factcheck.records import Outcome, Verdict
from uth_idl.days import to_ms
from uth_idl.dossiers import label_key
from uth_importers.verdicts.runs import Run

log = logging.getLogger(__name__)


class _Check(NamedTuple):
    run: Run
    verdict_id: str

    @classmethod
    def of(cls, verdict: Verdict) -> "_Check":
        time_ms = to_ms(verdict.invocation_time)
        return cls(Run(time_ms, verdict.action_outcome, True, verdict.keeps_labels), verdict.invocation_id)


class Index:
    def __init__(self, verdicts: Verdicts, secret: str | None) -> None:
        self._verdicts, self._secret, self._lock = verdicts, secret, threading.Lock()
        self._read: set[str] = set()
        self._by_post: dict[str, list[_Check]] = defaultdict(list)
        self._by_label_key: dict[str, list[_Check]] = defaultdict(list)

    def _add(self, verdict: Verdict) -> None:
        """Only those that can give or remove a label."""
        post, check = verdict.target_tweet_id, _Check.of(verdict)
        if not post or verdict.advisory or verdict.action_outcome is Outcome.DECLINED:
            return
        self._by_post[post].append(check)
        if self._secret and check.run.label:
            self._by_label_key[label_key(self._secret, post, check.run.label)].append(check)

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

    def _later(self, verdict: Verdict) -> list[_Check]:
        """About the same post, oldest first."""
        self._refresh()
        time_ms = to_ms(verdict.invocation_time)
        return sorted(check for check in self._by_post.get(verdict.target_tweet_id, []) if check.run.time_ms > time_ms)

    def later_than(self, verdict: Verdict) -> str | None:
        """The id of the newest verdict about the same post, if that is a later one."""
        return later[-1].verdict_id if (later := self._later(verdict)) else None

    def lifting(self, verdict: Verdict) -> str | None:
        """The id of the verdict that lifted this one's label, if it gave one."""
        label = None if verdict.advisory else _Check.of(verdict).run.label
        return next((check.verdict_id for check in self._later(verdict) if label and check.run.lifts(label)), None)
