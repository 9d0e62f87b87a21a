"""Remake the encoder, the text model and the confidence: `python -m recipes --work FOLDER`."""

import argparse
import os
import subprocess
import sys
from pathlib import Path

from recipes.encoder import STEPS as ENCODER_STEPS

STEPS = (*(f"encoder {step}" for step in ENCODER_STEPS), "text", "confidence")


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m recipes", description=__doc__)
    parser.add_argument("--work", type=Path, required=True, help="holds what the steps make")
    parser.add_argument("--data", type=Path, default=Path("data"), help="holds the sources")
    parser.add_argument("--start", choices=STEPS, default=STEPS[0], help="the first step to run")
    args = parser.parse_args()
    # Threads that spin while they wait would take the cores from those that make batches.
    environment = {"OMP_WAIT_POLICY": "PASSIVE", **os.environ}
    for step in STEPS[STEPS.index(args.start) :]:
        recipe, *name = step.split()
        work = [] if recipe == "confidence" else ["--work", args.work]
        command = [sys.executable, "-m", f"recipes.{recipe}", *name, *work, "--data", args.data]
        print(f"Running {step}", flush=True)
        # A process of its own loads the files that the step before has just replaced.
        if subprocess.run(command, env=environment, check=False).returncode:
            sys.exit(f'That step failed. To go on from it, add --start "{step}".')


if __name__ == "__main__":
    main()
