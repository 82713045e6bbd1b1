"""What the bot remembers of one platform: who is enrolled, and how far it got with each mention."""

import random
import sqlite3
from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from contextlib import closing, contextmanager
from datetime import date
from enum import StrEnum
from pathlib import Path
from typing import NamedTuple

from uth_factcheck.bot.mentions import Mention, News
from uth_idl.errors import UthError
from uth_idl.settings.factcheck import PLATFORMS, TONES

_TABLES = """
    CREATE TABLE IF NOT EXISTS accounts (account TEXT PRIMARY KEY, tone TEXT);
    CREATE TABLE IF NOT EXISTS position (id INTEGER PRIMARY KEY, position TEXT);
    CREATE TABLE IF NOT EXISTS mentions (
        id TEXT PRIMARY KEY, author TEXT, stage TEXT, mention TEXT,
        counted_on TEXT, tries INTEGER DEFAULT 0, verdict TEXT, reply TEXT, reason TEXT
    );
    CREATE TABLE IF NOT EXISTS replies (verdict TEXT PRIMARY KEY, reply_id TEXT);
    CREATE INDEX IF NOT EXISTS mentions_by_stage ON mentions (stage);
    CREATE INDEX IF NOT EXISTS mentions_by_author ON mentions (author, counted_on);
"""


class Stage(StrEnum):
    NEW = "new"
    TRIED = "tried"
    """A dry run has checked or dropped it. A live run starts over, since its settings may be others."""
    WORDED = "worded"
    """Its verdict is frozen and its reply is ready."""
    SENDING = "sending"
    """Recorded before the reply is sent, so a mention that is found in this stage may have been answered."""
    ANSWERED = "answered"
    DROPPED = "dropped"
    RETRACTED = "retracted"
    """Its reply was posted, and has been deleted."""


class Worded(NamedTuple):
    verdict_id: str
    reply: str


class State:
    """Each change is on disk when its method returns."""

    def __init__(self, db: sqlite3.Connection) -> None:
        self._db = db
        db.executescript(_TABLES)

    def _change(self, statement: str, *values: object) -> None:
        with self._db:
            self._db.execute(statement, values)

    def accounts(self) -> dict[str, str | None]:
        """Each with its tone. One that has opted out has none."""
        return dict(self._db.execute("SELECT account, tone FROM accounts ORDER BY account"))

    def enrol(self, account: str, tone: str | None = None) -> None:
        """Unless a tone is given, the account keeps its own, or gets by lot one of those that fewest accounts have."""
        accounts = self.accounts()
        uses = Counter(accounts.values())
        fewest = min(uses[one] for one in TONES)
        tone = tone or accounts.get(account) or random.choice([one for one in TONES if uses[one] == fewest])
        self._change("INSERT OR REPLACE INTO accounts VALUES (?, ?)", account, tone)

    def opt_out(self, account: str) -> None:
        self._change("INSERT OR REPLACE INTO accounts VALUES (?, NULL)", account)

    def tone_of(self, account: str) -> str | None:
        found = self._db.execute("SELECT tone FROM accounts WHERE account = ?", [account]).fetchone()
        return found[0] if found else None

    def has_opted_out(self, account: str) -> bool:
        return bool(self._db.execute("SELECT 1 FROM accounts WHERE account = ? AND tone IS NULL", [account]).fetchone())

    def position(self) -> str | None:
        found = self._db.execute("SELECT position FROM position").fetchone()
        return found[0] if found else None

    def take_in(self, news: News) -> None:
        """The position moves only together with the mentions before it. One that was seen before is passed over."""
        rows = [(mention.id, mention.author, Stage.NEW, mention.model_dump_json()) for mention in news.mentions]
        with self._db:
            self._db.executemany(
                "INSERT OR IGNORE INTO mentions (id, author, stage, mention) VALUES (?, ?, ?, ?)", rows
            )
            self._db.execute("INSERT OR REPLACE INTO position VALUES (1, ?)", [news.position])

    def mentions_in(self, stage: Stage) -> list[Mention]:
        """Oldest first, but one whose check was put off comes after the others, so that it cannot hold them up."""
        rows = self._db.execute("SELECT tries, mention FROM mentions WHERE stage = ?", [stage])
        found = [(tries, Mention.model_validate_json(text)) for tries, text in rows]
        return [mention for _, mention in sorted(found, key=lambda row: (row[0], row[1].time, row[1].id))]

    def put_off(self, mention: Mention) -> int:
        """Gives how often its check has now been tried."""
        self._change("UPDATE mentions SET tries = tries + 1 WHERE id = ?", mention.id)
        return int(self._db.execute("SELECT tries FROM mentions WHERE id = ?", [mention.id]).fetchone()[0])

    def others_counted(self, mention: Mention, day: date) -> int:
        query = "SELECT count(*) FROM mentions WHERE author = ? AND counted_on = ? AND id != ?"
        return int(self._db.execute(query, [mention.author, str(day), mention.id]).fetchone()[0])

    def count(self, mention: Mention, day: date) -> None:
        """Against its author's limit for that day."""
        self._change("UPDATE mentions SET counted_on = ? WHERE id = ?", str(day), mention.id)

    def keep(self, mention: Mention, worded: Worded) -> None:
        statement = "UPDATE mentions SET stage = ?, verdict = ?, reply = ? WHERE id = ?"
        self._change(statement, Stage.WORDED, *worded, mention.id)

    def worded(self, mention: Mention) -> Worded:
        return Worded(*self._db.execute("SELECT verdict, reply FROM mentions WHERE id = ?", [mention.id]).fetchone())

    def move(self, mention: Mention, stage: Stage) -> None:
        self._change("UPDATE mentions SET stage = ? WHERE id = ?", stage, mention.id)

    def reopen_tried(self) -> None:
        self._change("UPDATE mentions SET stage = ?, tries = 0 WHERE stage = ?", Stage.NEW, Stage.TRIED)

    def finish(self, mention: Mention, stage: Stage, reason: str | None = None) -> None:
        """The mention's text is not kept."""
        self._change(
            "UPDATE mentions SET stage = ?, reason = ?, mention = NULL WHERE id = ?", stage, reason, mention.id
        )

    def note_reply(self, verdict_id: str, reply_id: str) -> None:
        """It is kept apart from the mention, so that it can be deleted after the mention's author was erased."""
        if reply_id:
            self._change("INSERT OR REPLACE INTO replies VALUES (?, ?)", verdict_id, reply_id)

    def replies(self, verdict_ids: Collection[str]) -> dict[str, str]:
        """The id of the posted reply, by its verdict."""
        return dict(row for row in self._db.execute("SELECT verdict, reply_id FROM replies") if row[0] in verdict_ids)

    def perhaps_answered(self, verdict_ids: Collection[str]) -> list[str]:
        """The mentions whose reply has no known id: it was not confirmed, or was posted before ids were kept."""
        rows = self._db.execute(
            """SELECT id, verdict FROM mentions
                WHERE stage IN (?, ?, ?) AND verdict NOT IN (SELECT verdict FROM replies)""",
            [Stage.SENDING, Stage.ANSWERED, Stage.DROPPED],
        )
        return [mention_id for mention_id, verdict_id in rows if verdict_id in verdict_ids]

    def note_deleted(self, verdict_id: str) -> None:
        with self._db:
            self._db.execute("DELETE FROM replies WHERE verdict = ?", [verdict_id])
            self._db.execute("UPDATE mentions SET stage = ? WHERE verdict = ?", [Stage.RETRACTED, verdict_id])

    def waiting(self) -> list[Mention]:
        """Those whose text is still kept."""
        rows = self._db.execute("SELECT mention FROM mentions WHERE mention IS NOT NULL")
        return [Mention.model_validate_json(text) for (text,) in rows]

    def known_accounts(self) -> list[str]:
        return [one for (one,) in self._db.execute("SELECT account FROM accounts UNION SELECT author FROM mentions")]

    def verdicts_asked_by(self, accounts: Iterable[str]) -> list[str]:
        query = "SELECT verdict FROM mentions WHERE author = ? AND verdict IS NOT NULL"
        return [verdict_id for account in accounts for (verdict_id,) in self._db.execute(query, [account])]

    def erase(self, accounts: Iterable[str], verdict_ids: Iterable[str], mentions: Iterable[Mention]) -> None:
        """Other people's mentions with those verdicts, and the given ones, stay known as seen, and as nothing else."""
        forget = f"UPDATE mentions SET stage = '{Stage.DROPPED}', (mention, verdict, reply) = (NULL, NULL, NULL)"
        with self._db:
            for account in accounts:
                self._db.execute("DELETE FROM accounts WHERE account = ?", [account])
                self._db.execute("DELETE FROM mentions WHERE author = ?", [account])
            for verdict_id in verdict_ids:
                self._db.execute("DELETE FROM replies WHERE verdict = ?", [verdict_id])
                self._db.execute(f"{forget} WHERE verdict = ?", [verdict_id])
            self._db.executemany(f"{forget} WHERE id = ?", ([one.id] for one in mentions))
        self._db.execute("VACUUM")  # freed pages still hold the words


def state_file(folder: str, platform: str) -> Path:
    """In the folder of verdicts, which is made if need be."""
    Path(folder).mkdir(parents=True, exist_ok=True)
    return Path(folder, f"bot-{platform}.sqlite")


@contextmanager
def open_state(file: Path) -> Iterator[State]:
    try:
        with closing(sqlite3.connect(file, timeout=30)) as db:
            yield State(db)
    except sqlite3.Error as error:
        raise UthError(f"cannot use {file}: {error}") from error


def each_memory(folder: Path) -> Iterator[tuple[str, State]]:
    """By platform, those that the folder of verdicts has. Each is open until the next is asked for."""
    for platform in PLATFORMS:
        if folder.is_dir() and (file := state_file(str(folder), platform)).exists():
            with open_state(file) as state:
                yield platform, state
