"""Takes each mention through its stages. It would sooner leave one unanswered than answer it twice."""

import logging
import time
import traceback
from collections.abc import Callable
from dataclasses import dataclass, replace
from datetime import timedelta
from typing import NoReturn

from uth_factcheck import clock
from uth_factcheck.bot.mentions import Mention
from uth_factcheck.bot.platform import LockedOut, NotNow, Platform
from uth_factcheck.bot.state import Stage, State, Worded
from uth_factcheck.budget import Budget, Outage
from uth_factcheck.case import PostId
from uth_factcheck.checker import Checker
from uth_factcheck.dossier.app import dossier_address
from uth_factcheck.erasure import is_erased
from uth_factcheck.exemptions import require_not_exempt
from uth_idl.errors import UthError
from uth_idl.settings.factcheck import NEUTRAL
from uth_idl.text import printable
from uth_importers.fields import Skip
from uth_net.public_web import Unreachable, WebError

log = logging.getLogger(__name__)

MAX_AGE = timedelta(days=1)
_LONGEST_BACK_OFF_SECONDS, _MOST_TRIES = 900, 10


class _Dropped(UthError):
    """The mention is not to be answered."""


@dataclass(frozen=True)
class Listener:
    platform: Platform
    checker: Checker
    state: State
    dossier_url: str | None
    """None in a dry run that has none."""
    say: Callable[[str], object]

    def run(self, interval_seconds: float, sleep: Callable[[float], object] = time.sleep) -> NoReturn:
        back_off = interval_seconds
        while True:
            try:
                self.poll()
                wait = back_off = interval_seconds
            except (WebError, Outage) as error:
                back_off = max(interval_seconds, min(2 * back_off, _LONGEST_BACK_OFF_SECONDS))
                wait = max(back_off, error.seconds if isinstance(error, NotNow) else 0)
                log.warning("%s; waiting %.0f seconds", error, wait)
            sleep(wait)

    def poll(self) -> None:
        """Raises WebError or Outage where it should be tried again later. What is left to do then waits."""
        for mention in self._left_by_a_live_run(Stage.SENDING):
            self._drop(mention, "the bot was stopped while it sent the reply, which may have been posted")
        try:
            news = self.platform.news(self.state.position(), clock.now() - MAX_AGE)
        except Skip as error:
            raise WebError(f"the list of mentions cannot be read: {error}") from error
        kept = [mention for mention in news.mentions if not is_erased(self.checker.verdicts, mention.author)]
        self.state.take_in(news._replace(mentions=kept))
        self._send_what_is_worded()
        for mention in self.state.mentions_in(Stage.NEW):
            self._word(mention)
            self._send_what_is_worded()

    def _left_by_a_live_run(self, stage: Stage) -> list[Mention]:
        """A dry run leaves them alone."""
        return [] if self.checker.is_dry_run else self.state.mentions_in(stage)

    def _drop(self, mention: Mention, reason: object) -> None:
        if self.checker.is_dry_run:
            self.state.move(mention, Stage.TRIED)
        else:
            self.state.finish(mention, Stage.DROPPED, str(reason))
        self.say(printable(f"dropped {mention.id}: {reason}"))

    def _require_answerable(self, mention: Mention) -> None:
        if mention.author == self.platform.account:
            raise _Dropped("it is the bot's own post")
        if not self.state.tone_of(mention.author):
            raise _Dropped("its author is not enrolled")
        if not mention.parent:
            raise _Dropped("it replies to no post")
        if clock.now() - mention.time > MAX_AGE:
            raise _Dropped("it is more than a day old")

    def _count(self, mention: Mention) -> None:
        today, limit = clock.now().date(), self.checker.settings.mentions_per_day
        if self.state.others_counted(mention, today) >= limit:
            raise _Dropped(f"its author has reached the limit of {limit} a day")
        self.state.count(mention, today)

    def _checked(self, mention: Mention) -> Worded:
        self._require_answerable(mention)
        self._count(mention)
        case, budget = self.platform.case_of(mention), Budget(self.checker.settings)
        if case.post and case.post.author == self.platform.account:
            raise _Dropped("it replies to the bot's own post")
        verdict = self.checker.check(replace(case, asked_by=mention.author), budget)
        reply = self.checker.reply(verdict, self.state.tone_of(mention.author) or NEUTRAL, budget, self.platform.name)
        file = self.checker.verdicts.file_of(verdict.invocation_id)
        log.info("%s: %s, frozen in %s; used %s", printable(mention.id), verdict.action_outcome, file, budget)
        return Worded(verdict.invocation_id, reply.text)

    def _word(self, mention: Mention) -> None:
        try:
            worded = self._checked(mention)
        except (NotNow, Unreachable, Outage) as error:
            if self.state.put_off(mention) >= _MOST_TRIES and not isinstance(error, LockedOut):
                self._drop(mention, f"{error}, and it was tried {_MOST_TRIES} times")
            raise
        except (UthError, Skip) as reason:
            self._drop(mention, reason)
        except OSError:  # the machine's fault, and not the mention's
            raise
        except Exception as error:  # or one strange post or page would stop the bot again at every start
            log.debug("%s", traceback.format_exc())
            self._drop(mention, f"unexpected {type(error).__name__}")
        else:
            if self.checker.is_dry_run:
                self.state.move(mention, Stage.TRIED)
                self.say(printable(f"would answer {mention.id}: {worded.reply}"))
            else:
                self.state.keep(mention, worded)

    def _send_what_is_worded(self) -> None:
        for mention in self._left_by_a_live_run(Stage.WORDED):
            try:
                self._send(mention, self.state.worded(mention))
            except NotNow:
                self.state.move(mention, Stage.WORDED)
                raise
            except UthError as reason:
                self._drop(mention, reason)

    def _send(self, mention: Mention, worded: Worded) -> None:
        """A reply can have waited out a rate limit, so its grounds are looked at again."""
        self._require_answerable(mention)
        verdict = self.checker.verdicts.find(worded.verdict_id)
        if verdict is None or verdict.advisory:
            raise _Dropped("its verdict was removed, or is only advisory")
        require_not_exempt(self.checker.verdicts, PostId.in_verdict(verdict), verdict.author)
        assert self.dossier_url
        self.state.move(mention, Stage.SENDING)
        try:
            reply_id = self.platform.reply(mention, worded.reply, dossier_address(self.dossier_url, worded.verdict_id))
        except NotNow:
            raise
        except WebError as error:
            raise _Dropped(f"the reply was not confirmed, and is not sent again: {error}") from error
        self.state.note_reply(worded.verdict_id, reply_id)
        self.state.finish(mention, Stage.ANSWERED)
        self.say(printable(f"answered {mention.id}: {worded.reply}"))
