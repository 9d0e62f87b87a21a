"""Recipes that make the files bundled with fewwords. They are not installed with it."""
