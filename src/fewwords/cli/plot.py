"""`fewwords plot`."""

import io
import sys
from functools import partial
from pathlib import Path

import click

import fewwords
from fewwords import extras
from fewwords.audio import read
from fewwords.cli import arguments, outputs
from fewwords.corpus.spelling import describe_unknown, normalise
from fewwords.corpus.takes import Segment
from fewwords.engines.protocol import Drawable
from fewwords.errors import AudioError, OptionError
from fewwords.model import MIN_CLIP_SECONDS, Model
from fewwords.storage.files import write_atomically

SIZE_INCHES = (9, 7)


@click.command()
@click.argument("audio")
@arguments.output("IMAGE", "The PNG, SVG or PDF file to write.")
@arguments.force
@arguments.path_option("--model", "MODEL", "Draw the take as this model sees it.")
@click.option("--entry", help="The entry to set beside it. [default: the best match]")
@click.option("--start", default=0.0, metavar="SECONDS", help="Where the take starts.")
@click.option("--end", type=float, metavar="SECONDS", help="Where the take ends.")
@arguments.channel
def plot(
    audio: str,
    output: Path,
    force: bool,
    model: Path | None,
    entry: str | None,
    start: float,
    end: float | None,
    channel: int | None,
) -> None:
    """Draw a take. With no model, draw its signal and its level-8 wavelet packet coefficients.

    \b
    Examples:
      fewwords plot five.wav -o five.png
      fewwords plot five.wav -o five.png --model fuzzy.fw --entry nine
      fewwords plot sentence.wav -o s.svg --model phones.fw --start 1.20 --end 1.32
    """
    extras.require("plot", "This command")
    import matplotlib.figure

    from fewwords.cli.fonts import fonts_for
    from fewwords.engines.wavelet.drawing import draw_decomposition
    from fewwords.engines.wavelet.packets import PacketTree

    outputs.check(output, outputs.IMAGE, force=force)
    if entry is not None and model is None:
        raise OptionError("--entry names an entry of a model. Give --model too.")
    segment = _read_segment(audio, channel, start, end)
    draw = partial(draw_decomposition, segment=segment, tree=PacketTree())
    if model is not None:
        loaded = fewwords.load(model)
        if not isinstance(loaded.classifier, Drawable):
            raise OptionError(f"The {loaded.engine} engine cannot draw a take. Leave out --model.")
        entry = _choose_entry(loaded, segment, entry)
        draw = partial(loaded.classifier.draw, segment=segment, entry=entry)

    image = io.BytesIO()
    with matplotlib.rc_context({"font.family": fonts_for(entry or ""), "text.parse_math": False}):
        figure = matplotlib.figure.Figure(SIZE_INCHES, layout="constrained")
        draw(figure)
        figure.savefig(
            image, format=output.resolve().suffix[1:], metadata={"Creator": outputs.CREATOR}
        )
    write_atomically(output, image.getvalue())
    print(f"Saved {output}.", file=sys.stderr)


def _read_segment(audio: str, channel: int | None, start: float, end: float | None) -> Segment:
    recording = read(arguments.source_of(audio), channel=channel)
    span = (start, recording.seconds if end is None else min(end, recording.seconds))
    if not 0 <= span[0] <= span[1] - MIN_CLIP_SECONDS:
        raise AudioError(
            f"{audio} lasts {recording.seconds:.2f} s, and there is too little to draw from "
            f"{span[0]:g} to {span[1]:g} s."
        )
    return Segment(recording, span if start or end else None)


def _choose_entry(model: Model, segment: Segment, entry: str | None) -> str:
    if entry is None:
        return model.entries[model.classifier.classify([segment]).argmax()]
    if normalise(entry) not in model.entries:
        raise OptionError(f"For --entry, {describe_unknown(entry, model.entries)}")
    return normalise(entry)
