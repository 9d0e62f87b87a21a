"""Distils the bundled streaming encoder from Whisper. README.md gives the steps."""

STEPS = ("clips", "teacher", "phones", "targets", "train", "export")
TEACHER_LAYERS = {"whisper-base": (4, 5), "whisper-small": (8, 9)}
"""A teacher's frames are the mean of these layers, counted from 1."""
