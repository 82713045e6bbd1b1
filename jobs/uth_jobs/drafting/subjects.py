"""Guesses what each row of a log is about: an account, or which kind of post."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from uth_idl.text import printable
from uth_jobs.drafting import vocabulary
from uth_jobs.drafting.fields import Reading, in_sql
from uth_jobs.drafting.tables import FoundTable

POST_ID, ACCOUNT_ID = "tweetId", "userId"


class PostKinds:
    """A platform's tables of posts. Each may number its rows from 1, so an id means nothing without its kind."""

    def __init__(self, tables: Sequence[FoundTable]) -> None:
        named = [(word, table) for table in tables if (word := vocabulary.word_of_posts(table.stem))]
        named.sort(key=lambda pair: vocabulary.POST_WORDS.index(pair[0]))
        self._words = list(dict.fromkeys(word for word, _ in named))
        self._first = dict(reversed(named))

    def of_table(self, table: FoundTable, word: str) -> Reading:
        """The first table holds the posts, and comments are a kind of their own."""
        main = self._first[self._words[0]]
        if table is main:
            return Reading()
        own = Reading(chosen={POST_ID: table.column([f"{word}id", "id", "uuid", "uri"])}, constants={"postKind": word})
        if table is not self._first[word]:
            return replace(
                self.of_table(self._first[word], word), doubt=f"it may be a copy of {self._first[word].name}"
            )
        if word in vocabulary.COMMENT_WORDS:
            return own
        return replace(own, doubt=f"it may be a second kind of post beside {main.name}, or private, or no posts at all")

    def named(self, word: str, beside: Sequence[str] = ()) -> Reading:
        """What a log means by that word, when it also uses those."""
        if word in self._first:
            found = self.of_table(self._first[word], word)
            doubt = found.doubt and f"it goes with {self._first[word].name}, which is not used yet"
            return Reading(constants=found.constants, doubt=doubt)
        rivals = [other for other in beside if other != word and other not in vocabulary.OTHER_KINDS]
        if not rivals and vocabulary.OTHER_KINDS.isdisjoint([word, *self._words[:1]]):
            return Reading()
        return Reading(constants={"postKind": word}, doubt=f"no table is known to hold the posts of the kind {word}")

    @property
    def are_several(self) -> bool:
        return len(self._words) > 1


def kind_column(table: FoundTable) -> str | None:
    """The one that says whether a row is about a post or an account."""
    column, known = table.column(vocabulary.TARGET_KIND), {*vocabulary.POST_WORDS, *vocabulary.ACCOUNT_WORDS}
    return column if column and known.intersection(table.lowered_words(column)) else None


def has_subject(table: FoundTable) -> bool:
    return table.column([*vocabulary.TARGET_ID, *vocabulary.POST_ID, *vocabulary.ACCOUNT_ID]) is not None


def _by_kind_column(table: FoundTable, kind: str, kinds: PostKinds) -> Iterator[Reading]:
    """A log's `user_id` may be the moderator, so what it calls the target comes first."""
    given = sorted(table.words(kind))

    def is_word(lowered: str) -> tuple[str, ...]:
        own = [f"'{word}'" for word in given if word.lower() == lowered]
        return (f"{in_sql(kind)} = {own[0]}" if len(own) == 1 else f"{in_sql(kind)} IN ({', '.join(own)})",)

    used = set(map(str.lower, given))
    of_posts = [word for word in vocabulary.POST_WORDS if word in used]
    for word in of_posts:
        column = table.column([*vocabulary.TARGET_ID, *vocabulary.id_keys(word), *vocabulary.POST_ID])
        yield replace(kinds.named(word, of_posts), conditions=is_word(word), chosen={POST_ID: column})
    of_accounts = [word for word in vocabulary.ACCOUNT_WORDS if word in used]
    for word in of_accounts:
        column = table.column([*vocabulary.TARGET_ID, *vocabulary.ACCOUNT_ID])
        doubt = f"the ids of {word} may not be those of {of_accounts[0]}" if word != of_accounts[0] else None
        yield Reading(is_word(word), {ACCOUNT_ID: column}, doubt=doubt)


def _post_columns(table: FoundTable) -> list[tuple[str, str]]:
    """Each with its word. A row about a comment may also name its post, so the posts' own comes last."""
    found = [(word, column) for word in vocabulary.POST_WORDS if (column := table.column(vocabulary.id_keys(word)))]
    others = [(word, column) for word, column in found if word in vocabulary.OTHER_KINDS and table.sample(column)]
    return others + [pair for pair in found if pair[0] not in vocabulary.OTHER_KINDS][:1] or found[:1]


def _by_id_columns(table: FoundTable, kinds: PostKinds) -> Iterator[Reading]:
    posts, account, earlier = _post_columns(table), table.column(vocabulary.ACCOUNT_ID), list[str]()
    for word, column in posts:
        is_last = (column == posts[-1][1] and not account) or not table.has_empty_cells(column)
        conditions = earlier if is_last else [*earlier, f"{in_sql(column)} IS NOT NULL"]
        yield replace(kinds.named(word), conditions=tuple(conditions), chosen={POST_ID: column})
        if is_last:
            return
        earlier.append(f"{in_sql(column)} IS NULL")
    yield Reading(tuple(earlier), {ACCOUNT_ID: account})


def subjects_of(table: FoundTable, kinds: PostKinds) -> list[Reading]:
    """Each has chosen either POST_ID or ACCOUNT_ID."""
    if kind := kind_column(table):
        return list(_by_kind_column(table, kind, kinds))
    target, account = table.column(vocabulary.TARGET_ID), table.column(vocabulary.ACCOUNT_ID)
    if table.column(vocabulary.POST_ID) or (account and not target):
        return list(_by_id_columns(table, kinds))
    doubt = f"nothing says which kind of post, or whether an account, {printable(str(target))} is the id of"
    return [Reading(chosen={POST_ID: target}, doubt=doubt if target and (account or kinds.are_several) else None)]
