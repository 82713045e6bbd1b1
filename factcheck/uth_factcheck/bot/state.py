"""What the bot remembers of one platform: who is enrolled, and how far it got with each mention."""

import random
import sqlite3
from collections import Counter
from collections.abc import Iterator
from contextlib import closing, contextmanager
from datetime import date
from enum import StrEnum
from pathlib import Path
from typing import NamedTuple

from uth_factcheck.bot.platform import Mention, News
from uth_idl.errors import UthError
from uth_idl.settings.factcheck import TONES

_TABLES = """
    CREATE TABLE IF NOT EXISTS accounts (account TEXT PRIMARY KEY, tone TEXT);
    CREATE TABLE IF NOT EXISTS position (id INTEGER PRIMARY KEY, position TEXT);
    CREATE TABLE IF NOT EXISTS mentions (
        id TEXT PRIMARY KEY, author TEXT, stage TEXT, mention TEXT,
        counted_on TEXT, tries INTEGER DEFAULT 0, verdict TEXT, reply TEXT, reason TEXT
    );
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
