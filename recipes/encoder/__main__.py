"""Run one step of the recipe: `python -m recipes.encoder STEP --work FOLDER`."""

import argparse
from pathlib import Path

import numpy as np
import torch

from fewwords.engines.embedding import bundle
from recipes.encoder import STEPS, sources, teacher
from recipes.encoder.clips import ClipStore, write_store
from recipes.encoder.export import export
from recipes.encoder.phones import label_phones
from recipes.encoder.targets import make_targets
from recipes.encoder.train import train


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m recipes.encoder", description=__doc__)
    parser.add_argument("step", choices=STEPS)
    parser.add_argument("--work", type=Path, required=True, help="holds what the steps make")
    parser.add_argument("--data", type=Path, default=Path("data"), help="holds the sources")
    parser.add_argument("--steps", type=int, default=17_500, help="the length of training")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--device", default="cuda" if torch.cuda.is_available() else "cpu")
    parser.add_argument("--output", type=Path, default=Path(str(bundle.FOLDER)))
    parser.add_argument("--float32", action="store_true", help="export with no quantisation")
    args = parser.parse_args()
    args.work.mkdir(parents=True, exist_ok=True)
    step, work, seed = args.step, args.work, args.seed
    speech, frames, phones = work / "speech", work / "teacher.npy", work / "phones.npy"
    if step == "clips":
        write_store(args.data, sources.NOISE, work / "noise", speech=False)
        write_store(args.data, sources.ROOMS, work / "rooms", speech=False)
        write_store(args.data, sources.SPEECH, speech, speech=True)
    elif step == "teacher":
        teacher.write_frames(ClipStore(speech), teacher.Teacher(args.device), frames, seed)
    elif step == "phones":
        np.save(phones, label_phones(ClipStore(speech), np.load(frames), seed))
    elif step == "targets":
        np.save(work / "targets.npy", make_targets(np.load(frames), np.load(phones), seed))
    elif step == "train":
        train(work, args.steps, seed, args.device)
    else:
        export(work, args.output, seed, quantise=not args.float32)


if __name__ == "__main__":
    main()
