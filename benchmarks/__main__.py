"""Run benchmarks and print their tables: `python -m benchmarks --data FOLDER [PART...]`."""

import argparse
import warnings
from importlib import import_module
from pathlib import Path

from fewwords import FewwordsWarning

PARTS = (
    *("few_recordings", "more_data", "personal", "strings", "typed", "rejection", "rooms", "tone"),
    *("coffee", "wake", "phones", "speed", "chart", "live", "sizes", "lists", "server"),
)


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("parts", nargs="*", help=f"any of {', '.join(PARTS)}")
    parser.add_argument("--data", type=Path, required=True, help="the folder of corpora")
    parser.add_argument("--draws", type=int, default=10, help="draws of training speakers")
    args = parser.parse_args()
    if unknown := set(args.parts) - set(PARTS):
        parser.error(f"there is no part {min(unknown)}")
    warnings.simplefilter("ignore", FewwordsWarning)  # one take an entry is the point
    for part in args.parts or PARTS:
        import_module(f"benchmarks.{part}").run(args.data, args.draws)


if __name__ == "__main__":
    main()
