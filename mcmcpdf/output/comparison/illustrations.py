"""Two examples that do not depend on the run: the envelope's shortfall, and d'Agostini's bias."""

from mcmcpdf.output.page.section import Item
from mcmcpdf.output.plot import Panel, Plot, Series, points
from mcmcpdf.output.table import Table, plus_minus
from mcmcpdf.studies import normalisation_bias
from mcmcpdf.studies.methods.envelope_example import DIMENSION, FACTORS, SIMULATED_FACTORS, TRIALS, shortfalls


def illustrations() -> list[Item]:
    """A figure of the first, and a table of the second."""
    return [_envelope_plot(), _normalisation_table()]


def _envelope_plot() -> Plot:
    series = []
    for style, each in enumerate(shortfalls()):
        series += [
            Series("line", f"n = {each.points}", FACTORS, each.exact, style=style),
            points(f"n = {each.points}, simulated", SIMULATED_FACTORS, each.simulated, each.errors, style),
        ]
    caption = (
        f"The probability that the envelope of n random points on the one-sigma contour of {DIMENSION} "
        f"parameters falls short of σ by a factor R or more on one side: exact, and from {TRIALS} trials."
    )
    panel = Panel("envelope", series, "$R$", "probability", x_range=(1, 4))
    return Plot("envelope", caption, [panel], height=3)


def _normalisation_table() -> Table:
    measured = " and ".join(map(plus_minus, normalisation_bias.VALUES, normalisation_bias.ERRORS))
    common = f"{normalisation_bias.NORMALISATION:.0%}"
    title = f"D'Agostini's example: {measured}, with a common normalisation error of {common}"
    rows = [(name, plus_minus(*pair)) for name, pair in normalisation_bias.averages().items()]
    return Table(title, ("treatment", "average"), rows)
