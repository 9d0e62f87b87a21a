"""Distils the bundled streaming encoder from Whisper. README.md gives the steps."""
