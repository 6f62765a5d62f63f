"""The whole run card."""

from typing import Annotated, Any, Self

from pydantic import Discriminator, Field, Tag, model_validator

from mcmcpdf.card.data import DataSettings
from mcmcpdf.card.likelihood import LikelihoodSettings
from mcmcpdf.card.network import Network, NetworkPdfs
from mcmcpdf.card.parameters import Parameter, check_usage
from mcmcpdf.card.pdfs import Pdfs
from mcmcpdf.card.positivity import MAX_CONSTRAINED_POINTS, Constraints
from mcmcpdf.card.sampler import ReplicaSettings, SamplerSettings
from mcmcpdf.card.section import Section
from mcmcpdf.card.theory import TheorySettings


def _freedom(given: Any) -> str:
    return "free" if isinstance(given, dict | Parameter) else "fixed"


FixedOrFree = Annotated[
    Annotated[float, Tag("fixed")] | Annotated[Parameter, Tag("free")], Discriminator(_freedom)
]


def _form(given: Any) -> str:
    is_network = isinstance(given, NetworkPdfs) or (isinstance(given, dict) and "network" in given)
    return "neural" if is_network else "terms"


AnyPdfs = Annotated[
    Annotated[Pdfs, Tag("terms")] | Annotated[NetworkPdfs, Tag("neural")], Discriminator(_form)
]

_NETWORK_REPLICAS = 100


class Card(Section):
    data: DataSettings
    theory: TheorySettings = TheorySettings()
    pdfs: AnyPdfs
    parameters: dict[str, FixedOrFree] = Field(default_factory=dict)
    likelihood: LikelihoodSettings = LikelihoodSettings()
    positivity: Constraints = ()
    seed: int = Field(default=1, ge=0, lt=2**63)
    sampler: SamplerSettings = SamplerSettings()
    replicas: ReplicaSettings = ReplicaSettings()

    @model_validator(mode="after")
    def _check_replicas(self) -> Self:
        """Their default number depends on the model."""
        if "count" not in self.replicas.model_fields_set and (self.network or self.likelihood.allows_tension):
            count = _NETWORK_REPLICAS if self.network else 0
            self.__dict__["replicas"] = self.replicas.model_copy(update={"count": count})
        if self.likelihood.allows_tension and (self.network or self.replicas.count):
            place, remedy = (
                ("pdfs.network", "remove them") if self.network else ("replicas.count", "set it to 0")
            )
            raise ValueError(
                f"{place}: replicas are drawn from a fixed Gaussian covariance, which the likelihood's "
                f"error_scales, offsets and outliers do not have; {remedy}"
            )
        return self

    @model_validator(mode="after")
    def _check_network(self) -> Self:
        if not self.network:
            return self
        for name in self.parameters:
            if name in self.free_names or name in self.network.ranges:
                raise ValueError(f"parameters.{name}: a network card fits only the network's own parameters")
        if self.replicas.count < 2:
            raise ValueError("replicas.count: a network card runs replicas only, and needs at least 2")
        if self.sampler != SamplerSettings():
            raise ValueError("pdfs.network: a network card runs replicas only; remove the sampler section")
        if self.likelihood.normalisation == "t0":
            raise ValueError("likelihood.normalisation: networks always train with t0; remove this key")
        return self

    @model_validator(mode="after")
    def _check_positivity(self) -> Self:
        if (count := sum(constraint.points for constraint in self.positivity)) > MAX_CONSTRAINED_POINTS:
            raise ValueError(
                f"positivity: {count} values are constrained; the limit is {MAX_CONSTRAINED_POINTS}"
            )
        return self

    @model_validator(mode="after")
    def _check_parameters(self) -> Self:
        used = self.pdfs.used_parameters() | self.theory.used_parameters()
        for name in self.likelihood.added_parameters(len(self.data.sets)).keys() & self.parameters.keys():
            raise ValueError(f"parameters.{name}: the likelihood adds a parameter of this name")
        check_usage(self.parameters, used)
        starts = {
            name: entry.start for name, entry in self.parameters.items() if isinstance(entry, Parameter)
        }
        self.pdfs.check_start(starts | self.fixed)
        return self

    @property
    def network(self) -> Network | None:
        return self.pdfs.network if isinstance(self.pdfs, NetworkPdfs) else None

    @property
    def replicas_only(self) -> bool:
        return self.network is not None

    @property
    def sampled(self) -> dict[str, Parameter]:
        """The free parameters, and after them those that a network or the likelihood adds."""
        free = {name: entry for name, entry in self.parameters.items() if isinstance(entry, Parameter)}
        weights = self.network.added_parameters() if self.network else {}
        return free | weights | self.likelihood.added_parameters(len(self.data.sets))

    @property
    def free_names(self) -> tuple[str, ...]:
        return tuple(name for name, entry in self.parameters.items() if isinstance(entry, Parameter))

    @property
    def fixed(self) -> dict[str, float]:
        return {name: entry for name, entry in self.parameters.items() if not isinstance(entry, Parameter)}
