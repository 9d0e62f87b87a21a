"""Calls eSpeak NG, a C library that keeps all its state in globals.

It is loaded at the first call, so a model that only recognises never loads it.
"""

import atexit
import ctypes
import locale
import os
import re
import shutil
import sys
import tempfile
import threading
from functools import cache

from fewwords.errors import FewwordsError

MAX_PATH_BYTES = 159
"""eSpeak NG cuts its data's path to this length, and then looks in other folders."""
MAX_WORD_BYTES = 150
"""A longer word would pass the end of eSpeak NG's fixed buffers."""
UTF8_INPUT = 1
ASCII_OUTPUT, IPA_OUTPUT = 0, 2
SEPARATOR = "_"

_LANGUAGE_SWITCH = re.compile(r"\([^()]*\)")
_lock = threading.Lock()
if sys.platform != "win32":
    # A child that is forked during a call would inherit half-changed globals and a held lock.
    os.register_at_fork(
        before=_lock.acquire, after_in_parent=_lock.release, after_in_child=_lock.release
    )


def transcribe(text: str, voice: str, output: int = IPA_OUTPUT) -> str:
    """eSpeak NG's phonemes for `text`, with SEPARATOR between them and a space between words."""
    with _lock:
        clauses = _library().clauses(text, voice, output)
    # A word that is read by another language's rules comes between marks such as "(en)".
    return _LANGUAGE_SWITCH.sub("", " ".join(clauses))


def paths() -> tuple[str, str]:
    """Where the library and its data are. A product may leave them out, because of the GPL."""
    try:
        import espeakng_loader
    except ImportError as error:
        raise FewwordsError(
            "Reading a language's spelling needs eSpeak NG. Run: pip install espeakng-loader"
        ) from error
    return espeakng_loader.get_library_path(), espeakng_loader.get_data_path()


class _Library:
    def __init__(self) -> None:
        library, data = paths()
        try:
            self._c = ctypes.CDLL(library)
        except OSError as error:
            raise _broken(str(error)) from error
        self._c.espeak_TextToPhonemes.restype = ctypes.c_char_p
        self._voice = ""
        self._c.espeak_ng_InitializePath(_encoded(_short_path(data)))
        # The older espeak_Initialize exits the process on an error. This one returns a status,
        # but it changes the process's locale, which eSpeak NG itself has no need of.
        previous = locale.setlocale(locale.LC_CTYPE)
        status = self._c.espeak_ng_Initialize(None)
        locale.setlocale(locale.LC_CTYPE, previous)
        self._check(status)

    def clauses(self, text: str, voice: str, output: int) -> list[str]:
        if voice != self._voice:
            self._voice = ""
            self._check(self._c.espeak_ng_SetVoiceByName(voice.encode()))
            self._voice = voice
        # eSpeak NG reads one character ahead. The space keeps the last one out of the next call.
        buffer = ctypes.create_string_buffer(f"{text} ".encode())
        position = ctypes.c_void_p(ctypes.addressof(buffer))
        mode = output | ord(SEPARATOR) << 8
        clauses = []
        while position.value:  # each call reads one clause, and moves the position past it
            clause = self._c.espeak_TextToPhonemes(ctypes.byref(position), UTF8_INPUT, mode)
            clauses.append(clause.decode(errors="ignore"))
        return clauses

    def _check(self, status: int) -> None:
        if status:
            message = ctypes.create_string_buffer(512)
            self._c.espeak_ng_GetStatusCodeMessage(status, message, ctypes.c_size_t(len(message)))
            raise _broken(message.value.decode(errors="replace"))


@cache
def _library() -> _Library:
    return _Library()


def _broken(reason: str) -> FewwordsError:
    return FewwordsError(f"eSpeak NG does not run: {reason}. Reinstall espeakng-loader.")


def _encoded(path: str) -> bytes:
    return path.encode("mbcs", "replace") if sys.platform == "win32" else os.fsencode(path)


def _short_path(data: str) -> str:
    """`data`, or a copy of it that lasts as long as this process if its path is too long."""
    if len(_encoded(data)) <= MAX_PATH_BYTES:
        return data
    copy, owner = tempfile.mkdtemp(prefix="espeak-"), os.getpid()

    @atexit.register
    def remove() -> None:
        if os.getpid() == owner:  # a forked child must leave its parent's copy alone
            shutil.rmtree(copy, ignore_errors=True)

    if len(_encoded(copy)) > MAX_PATH_BYTES:
        raise FewwordsError(
            f"eSpeak NG cannot read {data}, as the path is over {MAX_PATH_BYTES} bytes long. "
            "Install fewwords in a shorter path, or set TMPDIR to one."
        )
    return shutil.copytree(data, copy, dirs_exist_ok=True)
