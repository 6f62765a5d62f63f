"""PDFs, and what follows from them, for many parameter vectors at once."""

from collections.abc import Sequence
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike
from pydantic import ValidationError

from mcmcpdf import theory
from mcmcpdf.analysis import ONE_SIGMA, Interval, IntervalKind, interval
from mcmcpdf.arrays import Array, chunks
from mcmcpdf.card import Card
from mcmcpdf.card.data import DataSettings
from mcmcpdf.data import Data, load_data
from mcmcpdf.errors import InputError
from mcmcpdf.model.posterior import Posterior
from mcmcpdf.model.predictor import Predictor

Flavour: TypeAlias = str | int

# Each channel sums over pairs (parton of the first proton, parton of the second).
CHANNELS: dict[str, list[tuple[Flavour, Flavour]]] = {
    "gg": [("g", "g")],
    "qg": [("singlet", "g"), ("g", "singlet")],
    "qq": [("singlet", "singlet")],
    "qqbar": [(quark, -quark) for quark in range(-6, 7) if quark],
}
_LUMINOSITY_NODES = 40
_CHUNK_VALUES = 1 << 24


class Ensemble:
    """The rows of `theta` (samples, parameters). Every result has one entry per row on its first axis."""

    def __init__(self, posterior: Posterior, theta: Array) -> None:
        self.posterior, self.theta = posterior, np.atleast_2d(theta)
        self.card, self.names = posterior.card, posterior.names

    def __len__(self) -> int:
        return len(self.theta)

    def __repr__(self) -> str:
        return f"<{type(self).__name__}: {len(self):,} samples of {len(self.names)} parameters>"

    @property
    def theory_values(self) -> Array:
        """The columns of the free ones among α_s and the masses."""
        return self.posterior.theory_values(self.theta, theory.theory_parameters(self.card))

    def thinned(self, count: int) -> "Ensemble":
        """At most `count` rows, evenly spaced."""
        if count < 1:
            raise InputError(f"an ensemble needs at least one sample, not {count}")
        count = min(count, len(self))
        return Ensemble(self.posterior, self.theta[(2 * np.arange(count) + 1) * len(self) // (2 * count)])

    def xf(self, flavour: Flavour | Sequence[Flavour], x: ArrayLike, q2: ArrayLike) -> Array:
        """x f(x, Q²), with Q² in GeV². `x` and `q2` broadcast; several flavours add an axis before theirs."""
        x, q2 = np.broadcast_arrays(np.asarray(x, dtype=float), np.asarray(q2, dtype=float))
        flavours = np.array(flavour, dtype=object)
        evaluate = self._pdfs(flavours.ravel().tolist(), x.ravel(), q2.ravel())
        return evaluate(self.theta).reshape(len(self), *flavours.shape, *x.shape)

    def band(
        self,
        flavour: Flavour | Sequence[Flavour],
        x: ArrayLike,
        q2: ArrayLike,
        kind: IntervalKind = "equal-tailed",
        level: float = ONE_SIGMA,
    ) -> Interval:
        """The interval of `xf` over the rows; see `mcmcpdf.interval`."""
        return interval(self.xf(flavour, x, q2), kind, level)

    def alpha_s(self, q2: ArrayLike) -> Array:
        """The strong coupling at Q² in GeV²."""
        q2 = np.asarray(q2, dtype=float)
        if not (q2 > 0).all():
            raise InputError("Q² must be positive")
        return theory.alpha_s(self.card, q2.ravel(), self.theory_values).reshape(len(self), *q2.shape)

    def luminosity(self, channel: str | tuple[Flavour, Flavour], mass: ArrayLike, sqrt_s: float) -> Array:
        """(1/s) ∫ dx/x f₁(x, M²) f₂(M²/(s x), M²) in GeV⁻², for two protons and energies in GeV.

        `channel` is one of CHANNELS, or the pair of flavours (f₁, f₂).
        """
        if isinstance(channel, str) and channel not in CHANNELS:
            raise InputError(
                f"unknown channel {channel!r}: give two flavours or one of {', '.join(CHANNELS)}"
            )
        pairs = CHANNELS[channel] if isinstance(channel, str) else [channel]
        masses = np.asarray(mass, dtype=float).ravel()
        if not ((masses > 0) & (masses < sqrt_s)).all():
            raise InputError(f"the mass of a luminosity must lie between 0 and sqrt_s = {sqrt_s:g} GeV")
        # The nodes are symmetric in ln x, so the second parton's are the first's in reverse.
        nodes, weights = np.polynomial.legendre.leggauss(_LUMINOSITY_NODES)
        logarithms = np.log(masses / sqrt_s)
        x = np.exp(np.outer(logarithms, 1 + nodes))
        flavours = list(dict.fromkeys(flavour for pair in pairs for flavour in pair))
        evaluate = self._pdfs(flavours, x.ravel(), np.repeat(masses**2, len(nodes)))
        integrals = np.empty((len(self), len(masses)))
        for rows in chunks(len(self), max(1, _CHUNK_VALUES // (len(flavours) * x.size))):
            values = evaluate(self.theta[rows]).reshape(-1, len(flavours), *x.shape).swapaxes(0, 1)
            xf = dict(zip(flavours, values, strict=True))
            integrals[rows] = sum((xf[first] * xf[second][..., ::-1]) @ weights for first, second in pairs)
        return (integrals * -logarithms / masses**2).reshape(len(self), *np.shape(mass))

    def measurements(self, sets: Any = None, **options: Any) -> Data:
        """The fitted data, or those of a card whose `data:` section holds `sets` and the other options."""
        return (
            self.posterior.data
            if sets is None and not options
            else load_data(self._card_for(sets, options).data)
        )

    def predictions(self, sets: Any = None, **options: Any) -> Array:
        """Predictions (samples, points) for `measurements(sets, **options)`, fitted or not."""
        if sets is None and not options:
            return self.posterior.predictions(self.theta)
        card = self._card_for(sets, options)
        return self.posterior.observable(theory.build_operator(card, load_data(card.data)))(self.theta)

    def _pdfs(self, flavours: Sequence[Flavour], x: Array, q2: Array) -> Predictor:
        if not (len(flavours) and x.size):
            raise InputError("give at least one flavour, one x and one scale")
        return self.posterior.observable(
            theory.pdf_operator(self.card, flavours, x, q2, theory=self.theory_values)
        )

    def _card_for(self, sets: Any, options: dict[str, Any]) -> Card:
        if sets is None:
            sets = self.card.data.sets
        section = {"sets": sets if isinstance(sets, list | tuple) else [sets], **options}
        try:
            return self.card.model_copy(update={"data": DataSettings.model_validate(section)})
        except ValidationError as error:
            first = error.errors()[0]
            raise InputError(f"{'.'.join(map(str, ['data', *first['loc']]))}: {first['msg']}") from None
