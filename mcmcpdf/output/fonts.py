"""Fonts for the names that users give their sets and runs, in whatever script."""

from collections.abc import Callable
from dataclasses import replace
from functools import cache

from matplotlib import font_manager
from matplotlib.ft2font import FT2Font

from mcmcpdf.output.plot import Panel, Plot

FAMILIES = ("STIXGeneral", "DejaVu Sans")  # Both come with Matplotlib.


@cache
def _characters(family: str) -> frozenset[str]:
    path = font_manager.findfont(font_manager.FontProperties(family=[family]))
    try:
        font = FT2Font(path)
    except (OSError, RuntimeError):  # Matplotlib's list of fonts can be out of date.
        return frozenset()
    return frozenset(map(chr, font.get_charmap())) if font.scalable else frozenset()


@cache
def _family_with(character: str) -> str | None:
    """Only families with a regular face count, and not Matplotlib's last resort, which draws boxes."""
    installed = {
        font.name
        for font in font_manager.fontManager.ttflist
        if font.weight in (400, "normal", "regular")
        and font.style == "normal"
        and "Last Resort" not in font.name
    }
    return next((name for name in (*FAMILIES, *sorted(installed)) if character in _characters(name)), None)


def _with_text(plot: Plot, change: Callable[[str], str]) -> Plot:
    def ticks(given: dict[float, str] | None) -> dict[float, str] | None:
        return given and {place: change(name) for place, name in given.items()}

    def changed(panel: Panel) -> Panel:
        return replace(
            panel,
            series=[replace(series, label=change(series.label)) for series in panel.series],
            x_label=change(panel.x_label),
            y_label=change(panel.y_label),
            title=change(panel.title),
            note=change(panel.note),
            x_ticks=ticks(panel.x_ticks),
            y_ticks=ticks(panel.y_ticks),
        )

    return replace(plot, heading=change(plot.heading), panels=[changed(panel) for panel in plot.panels])


def legible(plot: Plot) -> tuple[Plot, list[str]]:
    """The plot, and the font families that it needs. A character in no installed font becomes <U+XXXX>."""
    families = dict.fromkeys(FAMILIES)

    def drawable(character: str) -> str:
        if " " <= character <= "~":
            return character
        if character.isprintable() and (family := _family_with(character)):
            families[family] = None
            return character
        return f"<U+{ord(character):04X}>"

    return _with_text(plot, lambda text: "".join(map(drawable, text))), list(families)
