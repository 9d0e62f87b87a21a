"""Distils the bundled streaming encoder from Whisper. README.md gives the steps."""

STEPS = ("clips", "teacher", "phones", "targets", "train", "export")
