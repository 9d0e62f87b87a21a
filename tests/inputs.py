"""The files that users bring. The API, the command line, the server and the studio each get all."""

import struct

import numpy as np
from sounds import encode, pause, pcm, say


def _piped(speech, length):
    data = bytearray(encode(speech))
    for position in (4, data.index(b"data") + 4):
        struct.pack_into("<I", data, position, length)
    return bytes(data)


def _sphere(speech):
    fields = "channel_count -i 1\nsample_rate -i 16000\nsample_n_bytes -i 2\n"
    fields += f"sample_count -i {len(speech)}\n"
    header = f"NIST_1A\n   1024\n{fields}sample_byte_format -s2 01\nend_head\n"
    return header.encode().ljust(1024) + pcm(speech)


def _m4a(speech):
    data = encode(speech, "ipod", "aac", 44_100)
    assert data.index(b"moov") > data.index(b"mdat")
    return data


def floats(samples):
    return encode(samples, codec="pcm_f32le")


SAME = {
    "8-bit": lambda speech: encode(speech, "wav", "pcm_u8", 11_025),
    "24-bit extensible": lambda speech: encode(speech, "wav", "pcm_s24le", 96_000),
    "32-bit": lambda speech: encode(speech, "wav", "pcm_s32le", 44_100),
    "mu-law": lambda speech: encode(speech, "wav", "pcm_mulaw", 8_000),
    "22.05 kHz": lambda speech: encode(speech, rate=22_050),
    "an odd rate": lambda speech: encode(speech, rate=12_347),
    "Microsoft ADPCM": lambda speech: encode(speech, "wav", "adpcm_ms"),
    "A-law": lambda speech: encode(speech, "wav", "pcm_alaw", 8_000),
    "ADPCM": lambda speech: encode(speech, "wav", "adpcm_ima_wav", 8_000),
    "RF64": lambda speech: encode(speech, rf64="always"),
    "SPHERE": _sphere,
    "FLAC": lambda speech: encode(speech, "flac", "flac"),
    "MP3": lambda speech: encode(speech, "mp3", "libmp3lame", 44_100),
    "Ogg": lambda speech: encode(speech, "ogg", "libopus", 48_000),
    "WebM": lambda speech: encode(speech, "webm", "libopus", 48_000),
    "M4A with its index at the end": _m4a,
    "length 0": lambda speech: _piped(speech, 0),
    "length 0xFFFFFFFF": lambda speech: _piped(speech, 0xFFFFFFFF),
    "SoX's length for a pipe": lambda speech: _piped(speech, 0x7FFFF000),
    "dead right channel": lambda speech: encode(np.stack([speech, 0 * speech])),
    "dead left channel": lambda speech: encode(np.stack([0 * speech, speech])),
    "opposite polarity": lambda speech: encode(np.stack([speech, -speech])),
    "30 dB quieter": lambda speech: floats(speech / 32),
    "DC offset": lambda speech: encode(speech / 4 + 0.4),
    "clipped": lambda speech: encode((speech / speech.max() * 2).clip(-1, 1)),
    "floats beyond 1": lambda speech: floats(speech * 30_000),
    "floats far beyond 1": lambda speech: floats(speech * 2**31),
    "digital zeros": lambda speech: encode(np.concatenate([pause(5.013), speech, pause(12)])),
}
"""Each makes a file that must give the words of `speech`, which starts at its first sample."""

_WAV = encode(say(4))
BAD = {
    "empty": (b"", "is empty"),
    "text": (b"Dear diary, " * 50, "cannot be decoded"),
    "half a header": (_WAV[:30], "cannot be decoded"),
    "cut short": (_WAV[: len(_WAV) * 6 // 10], "is cut short"),
    "NaN": (floats(np.append(say(4), np.nan)), "has NaN"),
    "subtitles": (b"1\n00:00:01,000 --> 00:00:02,000\nA subtitle\n", "has no audio stream"),
    "unknown codec": (_WAV[:20] + b"\x34\x12" + _WAV[22:], "uses a codec that FFmpeg lacks"),
    "playlist": (b"ffconcat version 1.0\nfile other.wav\n", "cannot be decoded"),
}
"""Each file, and what its error says after its name."""
