"""Train the text model on the encoder recipe's clips: `python -m recipes.text --work FOLDER`."""

import argparse
from pathlib import Path

import torch

from fewwords.engines.embedding.text.model import BUNDLED
from recipes.text.examples import prepare
from recipes.text.export import export
from recipes.text.frames import encode_store
from recipes.text.network import articulatory_features
from recipes.text.train import Settings, train

FEATURE_TABLE = "panphon/data/ipa_bases.csv"


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m recipes.text", description=__doc__)
    parser.add_argument("--work", type=Path, required=True, help="the encoder recipe's folder")
    parser.add_argument("--data", type=Path, default=Path("data"), help="holds PanPhon")
    parser.add_argument("--steps", type=int, default=Settings.steps, help="the length of training")
    parser.add_argument("--contrast-weight", type=float, default=Settings.contrast_weight)
    parser.add_argument("--hold-out", nargs="*", default=(), metavar="LANGUAGE")
    parser.add_argument("--seed", type=int, default=Settings.seed)
    parser.add_argument("--device", default="cuda" if torch.cuda.is_available() else "cpu")
    parser.add_argument("--output", type=Path, default=Path(str(BUNDLED)))
    args = parser.parse_args()
    torch.set_num_threads(1)  # on a CPU, sums then have one order, so a seed gives one result
    utterances = encode_store(args.work / "speech", args.seed)
    data = prepare((u for u in utterances if u.labels.language not in args.hold_out), args.seed)
    features = articulatory_features(args.data / FEATURE_TABLE, data.tags).to(args.device)
    network = train(data, features, Settings(args.steps, args.contrast_weight, args.seed))
    args.output.write_bytes(export(network, data.tags))


if __name__ == "__main__":
    main()
