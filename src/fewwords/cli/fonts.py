"""Fonts for entries in any script. Matplotlib does not look for them by itself."""

import warnings

from matplotlib import font_manager

from fewwords.errors import FewwordsWarning


def fonts_for(text: str) -> list[str]:
    """Matplotlib's own font, then the installed ones that have the letters it lacks."""
    families = ["DejaVu Sans"]
    missing = set(map(ord, text)) - _letters(font_manager.findfont(families[0]))
    for font in sorted(font_manager.fontManager.ttflist, key=lambda font: font.name):
        # The Last Resort font claims every letter, but draws only boxes.
        if missing and "Last Resort" not in font.name and (found := missing & _letters(font.fname)):
            families.append(font.name)
            missing -= found
    if missing:
        warnings.warn(f'No installed font can show "{text}".', FewwordsWarning, stacklevel=2)
        warnings.filterwarnings("ignore", "Glyph .* missing")
    return families


def _letters(font_path: str) -> set[int]:
    try:
        return set(font_manager.get_font(font_path).get_charmap())
    except OSError, RuntimeError:  # Matplotlib's cache can list fonts that were removed
        return set()
