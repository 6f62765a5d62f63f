"""How well a published set describes data, with nothing fitted."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from mcmcpdf.analysis import Interval
from mcmcpdf.arrays import Array
from mcmcpdf.card.likelihood import LikelihoodSettings
from mcmcpdf.data import Data
from mcmcpdf.model.likelihood.errors import ErrorModel, error_model
from mcmcpdf.model.likelihood.gaussian import Likelihood
from mcmcpdf.studies.agreement import SetAgreement
from mcmcpdf.studies.breakdown import Breakdown, breakdown
from mcmcpdf.studies.pdf_bands import select
from mcmcpdf.studies.published.error_types import NO_ERRORS, MemberErrors
from mcmcpdf.studies.published.set_theory import SetTheory


@dataclass(frozen=True, eq=False)
class SetPrediction:
    """Every member's predictions for some data. The first member's are the central ones."""

    name: str
    data: Data
    likelihood: LikelihoodSettings
    members: Array  # (members, points)
    errors: MemberErrors
    notes: tuple[str, ...] = ()

    @classmethod
    def of(cls, theory: SetTheory, data: Data) -> "SetPrediction":
        """From a card's set."""
        pdfs, errors = theory.pdfs, replace(theory.pdfs.errors, symmetrised=theory.card.pdfs.symmetrise)
        name = pdfs.name if theory.card.pdfs.member is None else f"{pdfs.name}/{pdfs.indices[0]}"
        return cls(name, data, theory.card.likelihood, theory.predictions(data), errors, tuple(theory.notes))

    @classmethod
    def of_one(cls, name: str, data: Data, likelihood: LikelihoodSettings, values: Array) -> "SetPrediction":
        """From any predictions (points,), without PDF errors."""
        return cls(name, data, likelihood, values[None], NO_ERRORS)

    @property
    def central(self) -> Array:
        """(points,)."""
        return self.members[0]

    @property
    def has_errors(self) -> bool:
        """False for a single member."""
        return len(self.members) > 1

    @cached_property
    def band(self) -> Interval:
        """The set's own 68% errors, about the central predictions."""
        own = self.errors.band(self.members)
        return Interval(self.central, *(self.central + end - own.centre for end in (own.lower, own.upper)))

    @cached_property
    def covariance(self) -> ErrorModel:
        """The data's errors as the card treats them. The central predictions serve as t0."""
        return error_model(
            self.data, self.likelihood, self.central if self.likelihood.normalisation == "t0" else None
        )

    @cached_property
    def chi2(self) -> Breakdown:
        """Of the central predictions, without PDF errors."""
        return breakdown(self.data, self.covariance, self.central)

    @cached_property
    def chi2_with_pdf_errors(self) -> Breakdown:
        """With the members' 68% covariance added to the data's, as further correlated sources."""
        shifts = np.vstack([self.errors.shifts(self.members), self.errors.variation_shifts(self.members)])
        shifts = np.linalg.qr(shifts).R.T  # the same covariance from no more sources than points
        own = self.covariance
        widened = replace(
            own, relative=np.hstack([own.relative, 0 * shifts]), absolute=np.hstack([own.absolute, shifts])
        )
        return breakdown(self.data, widened, self.central)

    def agreement(self, theory: Interval) -> list[SetAgreement]:
        """Each data set beside a band of predictions, shifted towards it by its correlated errors."""
        errors, centre, residuals = self.covariance, theory.centre, self.data.values - theory.centre
        parts = Likelihood(errors, centre, residuals).parts(centre[None], residuals[None])
        shifted = np.where(
            errors.lacks_own_error, self.data.values, centre + parts.pulls[0] * parts.errors[0]
        )
        sizes = errors.point_errors(errors.scales(centre))
        return [
            SetAgreement(each, select(theory, rows), shifted[rows], sizes[rows])
            for each, rows in zip(self.data.sets, self.data.slices, strict=True)
        ]
