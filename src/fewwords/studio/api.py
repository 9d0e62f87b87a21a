"""The studio's HTTP API. Each method answers one kind of request, on a worker thread."""

from collections.abc import Callable, Mapping
from http import HTTPStatus
from pathlib import Path, PurePath
from typing import Any

from starlette.datastructures import QueryParams
from starlette.responses import Response

from fewwords import audio
from fewwords.corpus.folder import is_hidden, may_be_audio
from fewwords.engines.embedding.text.languages import languages
from fewwords.errors import AudioError, CorpusError, OptionError, file_errors
from fewwords.studio import live, sound
from fewwords.studio.background import BackgroundTraining
from fewwords.studio.dropped import DroppedFile
from fewwords.studio.edits import Edit, History, removals
from fewwords.studio.label_check import Marks, sounds_like
from fewwords.studio.state import describe_folder, describe_training
from fewwords.studio.store import Snapshot, Store, digest, is_spoken_by
from fewwords.studio.vocabulary import checked_entries, checked_name
from fewwords.web.errors import RequestError

type Content = Mapping[str, Any] | Response


class Api:
    def __init__(self, folder: Path, channel: int | None) -> None:
        self._store = Store(folder)
        self._history = History(self._store)
        self._marks = Marks(self._store)
        self._channel = channel
        self.training = BackgroundTraining(self._store, self._marks)

    def require_folder(self, folder_id: str | None) -> None:
        """A page may outlive its studio, and must not change the folder of the next."""
        if folder_id != self._store.id:
            raise RequestError("The studio is now on another folder.", HTTPStatus.CONFLICT)

    def state(self, fields: QueryParams) -> Content:
        """Nothing but the version, if that is still the one that the page has `seen`."""
        store, training, speaker = self._store, self.training, fields.get("speaker", "")
        if "seen" not in fields:
            store.rescan()
        training.wake()
        now, run = store.now, training.run
        # Progress has no version, so the page gets all the state until training ends.
        parts = store.id, now.signature, list(now.removed), run and run.id, speaker
        version = "" if training.is_busy else digest(ascii(parts).encode())
        if version and version == fields.get("seen"):
            return {"version": version}
        return {
            "version": version,
            "folder": {"id": store.id, "name": store.root.resolve().name},
            **describe_folder(now, self._marks, speaker),
            **describe_training(now, training),
        }

    def languages(self, _: QueryParams) -> Content:
        return {language.code: language.name for language in languages().values()}

    def edit(self, plan: Callable[[Snapshot, QueryParams], Edit], fields: QueryParams) -> Content:
        with self._store.changing():
            return {"undo": self._history.make(plan(self._store.now, fields))}

    def undo(self, fields: QueryParams) -> Content:
        self._history.undo(fields.get("change", ""))
        return {}

    def split(self, fields: QueryParams) -> Content:
        return {"entries": self._store.now.vocabulary.split(fields.get("text", ""))}

    def add_take(self, fields: QueryParams, body: bytes) -> Content:
        """Save a recording, which `replaces` a take if it is a redo, or a dropped `file`."""
        file = fields.get("file")
        if file and any(map(is_hidden, PurePath(file).parts)):
            return {"outcome": "ignored"}
        name = file or "The take"
        try:
            if file and not may_be_audio(PurePath(file)):
                raise AudioError(f"{file} is not a recording. Drop audio files, or their folder.")
            entries, speaker = self._labels(fields)
            clip = sound.decode(body, name, self._channel if file else None)
            sound.require_speech(clip, name)
            # A correction is saved because the model mishears it, so that is no news.
            heard = () if "corrects" in fields else sounds_like(self.training.model, clip, entries)
            with self._store.changing():
                take_id, is_new = self._store.add(clip.to_wav(), name, entries, speaker)
                if is_new:
                    self._marks.update({take_id: heard})
                undo = self._replace(fields.get("replaces", take_id), take_id, speaker)
        except (AudioError, OptionError) as error:
            # This status tells the page that sending the take again would not help.
            raise RequestError(str(error), HTTPStatus.UNPROCESSABLE_ENTITY) from error
        return {"outcome": "saved" if is_new else "duplicate", "id": take_id, "undo": undo}

    def thumbnail(self, fields: QueryParams) -> Content:
        return sound.thumbnail(self._read(fields))

    def wav(self, fields: QueryParams) -> Content:
        return Response(self._read(fields).to_wav(), media_type="audio/wav")

    def start_training(self, fields: QueryParams) -> Content:
        self.training.start(fields.get("engine", ""))
        return {}

    def stop_training(self, fields: QueryParams) -> Content:
        self.training.stop(fields.get("run", ""))
        return {}

    def recognize(self, _: QueryParams, body: bytes) -> Content:
        """For the engines that cannot listen to a stream."""
        clip = sound.decode(body, "The audio")
        return live.describe(self.training.require_model().recognize(clip), clip)

    def model_file(self, _: QueryParams) -> Content:
        self.training.require_model()
        with file_errors(CorpusError, path := self.training.model_path, "read"):
            return Response(path.read_bytes(), media_type="application/octet-stream")

    def _read(self, fields: QueryParams) -> audio.Audio:
        return audio.read(self._store.now.find(fields.get("id", "")).path)

    def _labels(self, fields: QueryParams) -> tuple[tuple[str, ...], str]:
        """The entries and the speaker of an upload. A dropped file's path may give either."""
        entries, speaker, now = tuple(fields.getlist("entry")), None, self._store.now
        if file := fields.get("file"):
            dropped = DroppedFile(file, fields.getlist("parent"), now.vocabulary.entries)
            speakers = {take.speaker for take in now.takes.values() if take.speaker}
            entries, speaker = dropped.labels(entries, speakers)
        if not (speaker := speaker or fields.get("speaker", "").strip()):
            raise OptionError(f"{file or 'The take'} has no speaker. Type who is speaking.")
        return checked_entries(entries), checked_name(speaker)

    def _replace(self, old_id: str, new_id: str, speaker: str) -> str | None:
        """Remove the take that was redone, if it is still there and is the speaker's own."""
        now = self._store.now
        if old_id == new_id or not (old := now.takes.get(old_id)) or not is_spoken_by(old, speaker):
            return None
        edit = now.vocabulary, removals(now, [old_id])
        return self._history.make(edit, undo_also=removals(now, [new_id]))
