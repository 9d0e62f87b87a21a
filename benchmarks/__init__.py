"""Measures fewwords beside its peers. docs/benchmarks.md gives the method."""
