"""The user's changes to the folder. Each names what it acts on, and can be undone by its own id."""

import time
from collections.abc import Callable, Sequence
from dataclasses import asdict
from http import HTTPStatus

from starlette.datastructures import QueryParams

from fewwords.corpus.spelling import normalise
from fewwords.studio.own_files import read_json, write_json
from fewwords.studio.store import Move, Snapshot, Store
from fewwords.studio.vocabulary import Vocabulary, checked_entries, checked_entry, checked_name
from fewwords.web.errors import RequestError

type Edit = tuple[Vocabulary, Sequence[Move]]
"""The vocabulary as it should be, and the takes to move."""

KEPT_CHANGES = 100


def add_entries(now: Snapshot, form: QueryParams) -> Edit:
    return now.vocabulary.adding(form.get("text", "")), []


def change_entry(now: Snapshot, form: QueryParams) -> Edit:
    """Rename or respell an entry. Its takes follow, even those in strings and those removed."""
    entry, name = form.get("entry", ""), checked_entry(form.get("name", ""))
    spellings = list(filter(None, map(normalise, form.get("spellings", "").splitlines())))
    moves = [
        Move(i, [name if e == entry else e for e in take.entries], take.speaker, i in now.removed)
        for i, take in (now.takes | now.removed).items()
        if name != entry and entry in take.entries
    ]
    return now.vocabulary.changing(entry, name, spellings), moves


def remove_entry(now: Snapshot, form: QueryParams) -> Edit:
    entry = form.get("entry", "")
    ids = [take_id for take_id, take in now.takes.items() if entry in take.entries]
    return now.vocabulary.without(entry), removals(now, ids)


def set_language(now: Snapshot, form: QueryParams) -> Edit:
    return now.vocabulary.in_language(form.get("language", "")), []


def set_grammar(now: Snapshot, form: QueryParams) -> Edit:
    if form.get("was", "") != now.vocabulary.jsgf:
        raise RequestError(
            "The grammar has been changed elsewhere. Save again to replace that one.",
            HTTPStatus.CONFLICT,
        )
    return now.vocabulary.with_grammar(form.get("jsgf", "")), []


def move_takes(now: Snapshot, form: QueryParams) -> Edit:
    """Give takes another `text`, another `speaker` or both. A removed one is restored."""
    entries = checked_entries(now.vocabulary.split(form["text"])) if "text" in form else None
    speaker = checked_name(form["speaker"]) if form.get("speaker") else None
    takes = {take_id: now.find(take_id) for take_id in form.getlist("id")}
    moves = [Move(i, entries or t.entries, speaker or t.speaker) for i, t in takes.items()]
    return now.vocabulary, moves


def remove_takes(now: Snapshot, form: QueryParams) -> Edit:
    return now.vocabulary, removals(now, form.getlist("id"))


def removals(now: Snapshot, ids: Sequence[str]) -> list[Move]:
    takes = {take_id: now.find(take_id) for take_id in ids}
    return [Move(i, take.entries, take.speaker, is_removed=True) for i, take in takes.items()]


EDITS: dict[str, Callable[[Snapshot, QueryParams], Edit]] = {
    "entries/add": add_entries,
    "entry/change": change_entry,
    "entry/remove": remove_entry,
    "language": set_language,
    "grammar": set_grammar,
    "takes/move": move_takes,
    "takes/remove": remove_takes,
}
"""By their paths in the API."""


class History:
    """Makes edits, and keeps the inverse of each in a file, so that undo outlives a restart."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._folder = store.own / "undo"

    def make(self, edit: Edit, *, undo_also: Sequence[Move] = ()) -> str:
        """Return the id with which to undo `edit`."""
        store, (vocabulary, moves) = self._store, edit
        with store.changing():
            before = store.now.vocabulary
            inverse = store.change(vocabulary, moves)
            after = store.now.vocabulary
            record = {
                "vocabularies": [] if after == before else [asdict(before), asdict(after)],
                "moves": [*inverse, *undo_also],
            }
            write_json(path := self._folder / f"{time.time_ns()}.json", record)
            for old in sorted(self._folder.glob("*.json"))[:-KEPT_CHANGES]:
                old.unlink()
        return path.stem

    def undo(self, change: str) -> None:
        store = self._store
        with store.changing():
            path = next((p for p in self._folder.glob("*.json") if p.stem == change), None)
            if path is None:
                raise RequestError("That change cannot be undone any more.", HTTPStatus.NOT_FOUND)
            record, vocabulary = read_json(path), store.now.vocabulary
            if record["vocabularies"]:
                before, after = (Vocabulary(**each) for each in record["vocabularies"])
                if vocabulary != after:
                    raise RequestError("The words have changed since, so that cannot be undone.")
                vocabulary = before
            store.change(vocabulary, [Move(*move) for move in record["moves"]])
            path.unlink()
