"""A finished run, for use from Python."""

from os import PathLike
from pathlib import Path

from mcmcpdf.analysis import enough_replicas
from mcmcpdf.errors import InputError
from mcmcpdf.fitting.from_card import Posterior
from mcmcpdf.store import StoredResult, open_result
from mcmcpdf.studies.ensemble import Ensemble
from mcmcpdf.studies.samples import ChainSamples


def load(folder: str | PathLike[str]) -> "Result":
    """Open the fit in `folder`. Only its result.h5 is read."""
    return Result(open_result(Path(folder)))


def require_fit(run: object, purpose: str) -> None:
    """Raise InputError for a profiled or reweighted set, which has no parametrisation and no minimum."""
    if isinstance(stored := getattr(run, "stored", None), StoredResult) and stored.is_update:
        raise InputError(
            f"{stored.path}: {purpose} needs a fit, and this is a profiled or reweighted set; "
            "`mcmcpdf report` draws it, and `mcmcpdf export` makes it an LHAPDF set"
        )


class Result(Ensemble, ChainSamples):
    """The draws after the thermalisation cut, chain by chain; for a run without chains, its replicas."""

    def __init__(self, stored: StoredResult) -> None:
        self.stored, self.fit, self.verdict = stored, stored.fit, stored.verdict
        posterior = Posterior(stored.card, stored.data, stored.state)
        self.chains, fits = max(stored.chains, 1), stored.replicas
        self.replicas = (
            Ensemble(posterior, fits.theta[fits.converged]) if fits and fits.converged.any() else None
        )
        if stored.chains:
            super().__init__(posterior, stored.theta().reshape(-1, len(posterior.names)))
        elif self.replicas:
            super().__init__(posterior, self.replicas.theta)
        else:
            raise InputError(f"{stored.path}: the run has neither chains nor a converged replica")

    @property
    def best_fit(self) -> Ensemble | None:
        """The minimum, as an ensemble of one row."""
        return None if self.fit is None else Ensemble(self.posterior, self.fit.values)

    @property
    def replicas_are_sound(self) -> bool:
        """False if so many fits failed that the others may give too narrow a band."""
        return self.stored.replicas is None or enough_replicas(self.stored.replicas.converged)
