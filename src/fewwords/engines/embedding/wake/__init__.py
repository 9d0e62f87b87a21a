"""Wake words: one entry found anywhere in running sound, and the command that follows it."""
