"""Run one step of the recipe: `python -m recipes.text STEP --work FOLDER`."""

import argparse
import hashlib
from pathlib import Path

import torch
from joblib import Parallel, delayed

from fewwords.engines.embedding import bundle
from fewwords.engines.embedding.text.model import BUNDLED
from recipes.text.examples import prepare
from recipes.text.export import export
from recipes.text.frames import read_frames, write_frames
from recipes.text.network import articulatory_features
from recipes.text.sources import SOURCES
from recipes.text.train import Settings, train

FEATURE_TABLE = "panphon/data/ipa_bases.csv"


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m recipes.text", description=__doc__)
    parser.add_argument("step", choices=("frames", "train"))
    parser.add_argument("--work", type=Path, required=True, help="holds the encoded speech")
    parser.add_argument("--data", type=Path, default=Path("data"), help="holds the sources")
    parser.add_argument("--steps", type=int, default=Settings.steps, help="the length of training")
    parser.add_argument("--contrast-weight", type=float, default=Settings.contrast_weight)
    parser.add_argument("--hold-out", nargs="*", default=(), metavar="LANGUAGE")
    parser.add_argument("--seed", type=int, default=Settings.seed)
    parser.add_argument("--output", type=Path, default=Path(str(BUNDLED)))
    args = parser.parse_args()
    # Each encoder has a folder of its own, so that a new one never gets an older one's frames.
    work = args.work / hashlib.sha256(bundle.encoder_graph()).hexdigest()[:12]
    work.mkdir(parents=True, exist_ok=True)

    if args.step == "frames":
        left = (source for source in SOURCES if not (work / f"{source}.json").exists())
        Parallel(-1)(delayed(write_frames)(args.data, source, work, args.seed) for source in left)
        return
    torch.set_num_threads(1)  # sums then have one order, so a seed gives one result
    utterances = (each for each in read_frames(work) if each.language not in args.hold_out)
    data = prepare(utterances, args.seed)
    features = articulatory_features(args.data / FEATURE_TABLE, data.tags)
    network = train(data, features, Settings(args.steps, args.contrast_weight, args.seed))
    args.output.write_bytes(export(network, data.tags))


if __name__ == "__main__":
    main()
