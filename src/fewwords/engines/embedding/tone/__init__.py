"""Tells apart entries that differ only in tone, which the encoder hardly hears."""
