"""What a DIS measurement asks for: weights of F₂, F_L and xF₃, and the boson's couplings to the quarks."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from mcmcpdf.arrays import Array
from mcmcpdf.card.theory import TheorySettings
from mcmcpdf.data.dataset import DisProcess
from mcmcpdf.theory.dis.target_mass import Terms, target_mass_terms
from mcmcpdf.theory.flavours import MINUS, PLUS
from mcmcpdf.theory.qcd.constants import PICOBARN_GEV2
from mcmcpdf.theory.xspace.grid import Grid

_CHARGE = np.array([[-1 / 3], [2 / 3]] * 3)
_ISOSPIN = np.sign(_CHARGE) / 2
_TAGGED = {"all": np.ones(6), "charm": np.eye(6)[3], "bottom": np.eye(6)[4]}


def structure_function_weights(
    process: DisProcess, kinematics: dict[str, Array], settings: TheorySettings
) -> Array:
    """The weights (3, points) of F₂, F_L and xF₃, in the conventions of H1 and ZEUS, arXiv:1506.06042."""
    x, q2 = kinematics["x"], kinematics["q2"]
    if process.quantity == "F2":
        return np.outer([1.0, 0.0, 0.0], np.ones(len(x)))
    y, electroweak = kinematics["y"], settings.electroweak
    y_plus, y_minus = 1 + (1 - y) ** 2, 1 - (1 - y) ** 2
    weights = np.array([y_plus, -(y**2), -process.lepton_charge * y_minus])
    if process.quantity == "reduced":
        return weights / (y_plus if process.current == "NC" else 2)
    if process.current == "NC":
        return weights * PICOBARN_GEV2 * 2 * np.pi * electroweak.alpha_em**2 / (x * q2**2)
    propagator = 1 / (1 + q2 / electroweak.m_w**2)
    return weights * PICOBARN_GEV2 * (electroweak.g_fermi * propagator) ** 2 / (4 * np.pi * x)


@dataclass(frozen=True)
class Probe:
    """Points of one process, each of which measures Σ `weights` · (F₂, F_L, xF₃) on a proton."""

    settings: TheorySettings
    grid: Grid
    process: DisProcess
    x: Array
    q2: Array
    weights: Array

    @cached_property
    def terms(self) -> Terms:
        if self.settings.target_mass_corrections:
            return target_mass_terms(self.x, self.q2, self.weights)
        return Terms(np.arange(len(self.x)), self.x, self.weights)

    @cached_property
    def node_weights(self) -> Array:
        """The weights (3, points, nodes) of the structure functions at the grid's nodes."""
        interpolation = self.grid.interpolation(self.terms.x)
        return np.array(
            [self.per_point(self.terms.point, row[:, None] * interpolation) for row in self.terms.weights]
        )

    def per_point(self, point: Array, rows: Array) -> Array:
        """Add up the rows of terms that belong to the same point."""
        total = np.zeros((len(self.x), self.grid.size))
        np.add.at(total, point, rows)
        return total

    @cached_property
    def neutral_couplings(self) -> Array:
        """The vector-vector, axial-axial and parity-violating couplings (3, quarks, points) of γ and Z."""
        sin2, m_z = self.settings.electroweak.sin2_theta_w, self.settings.electroweak.m_z
        kappa = self.q2 / (self.q2 + m_z**2) / (4 * sin2 * (1 - sin2))
        lepton_vector, lepton_axial = 2 * sin2 - 1 / 2, -1 / 2
        vector, axial = _ISOSPIN - 2 * _CHARGE * sin2, _ISOSPIN
        pure_z = (lepton_vector**2 + lepton_axial**2) * kappa**2
        couplings = [
            _CHARGE**2 - 2 * _CHARGE * vector * lepton_vector * kappa + vector**2 * pure_z,
            axial**2 * pure_z,
            2 * axial * lepton_axial * kappa * (2 * vector * lepton_vector * kappa - _CHARGE),
        ]
        return np.array(couplings) * _TAGGED[self.process.flavour][:, None]

    def charged_couplings(self, strengths: Array) -> Array:
        """Couplings of a W that each quark or its antiquark absorbs with the summed |V|² `strengths`."""
        half = strengths[:, None] / 2
        signed = -self.process.lepton_charge * np.sign(_CHARGE) * half
        even = PLUS @ half + MINUS @ signed
        return np.array([even, even, PLUS @ signed + MINUS @ half])

    def couplings(self, nf: int, only_heaviest: bool = False) -> Array:
        """Parton-model weights (3, CHANNELS, points or 1) of the channels, with `nf` massless quarks."""
        quarks = np.arange(6)
        if self.process.current == "NC":
            coupled = quarks == nf - 1 if only_heaviest else quarks < nf
            vector, axial, odd = self.neutral_couplings * coupled[:, None]
            return np.array([PLUS @ (vector + axial)] * 2 + [MINUS @ odd])
        if nf == 3 and self.settings.is_massive:
            mixing = self.settings.electroweak.v_us**2
            return self.charged_couplings(np.array([1 - mixing, 1, mixing, 0, 0, 0]))
        return self.charged_couplings(quarks < nf - nf % 2)
