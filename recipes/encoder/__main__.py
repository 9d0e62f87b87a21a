"""Run one step of the recipe: `python -m recipes.encoder STEP --work FOLDER`."""

import argparse
from pathlib import Path

import numpy as np
import torch

from fewwords.engines.embedding import bundle
from recipes.encoder import STEPS, TEACHER_LAYERS
from recipes.encoder.store import ClipStore


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m recipes.encoder", description=__doc__)
    parser.add_argument("step", choices=STEPS)
    parser.add_argument("--work", type=Path, required=True, help="holds what the steps make")
    parser.add_argument("--data", type=Path, default=Path("data"), help="holds the sources")
    parser.add_argument("--steps", type=int, default=18_250, help="the length of training")
    parser.add_argument("--rows", type=int, default=28, help="how many rows of 5 s make a batch")
    parser.add_argument("--teacher", choices=TEACHER_LAYERS, default="whisper-base")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--device", default="cuda" if torch.cuda.is_available() else "cpu")
    parser.add_argument("--output", type=Path, default=Path(str(bundle.FOLDER)))
    parser.add_argument("--float32", action="store_true", help="export with no quantisation")
    args = parser.parse_args()
    args.work.mkdir(parents=True, exist_ok=True)
    step, work, seed = args.step, args.work, args.seed
    speech, frames, phones = work / "speech", work / "teacher.npy", work / "phones.npy"
    # Each step imports only its own libraries, because some take many seconds to load.
    if step == "clips":
        from recipes.encoder.clips import write_stores

        write_stores(args.data, work)
    elif step == "teacher":
        from recipes.encoder.teacher import Teacher, write_frames

        write_frames(ClipStore(speech), Teacher(args.teacher, args.device), frames, seed)
    elif step == "phones":
        from recipes.encoder.phones import label_phones

        np.save(phones, label_phones(ClipStore(speech), np.load(frames, "c"), seed))
    elif step == "targets":
        from recipes.encoder.targets import make_targets

        targets = make_targets(np.load(frames, "c"), np.load(phones), seed, args.device)
        np.save(work / "targets.npy", targets)
    elif step == "train":
        from recipes.encoder.train import train

        train(work, args.steps, args.rows, seed, args.device)
    else:
        from recipes.encoder.export import export

        export(work, args.output, seed, quantise=not args.float32)


if __name__ == "__main__":
    main()
