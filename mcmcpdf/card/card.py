"""The whole run card."""

from typing import Annotated, Any, Self

from pydantic import Discriminator, Field, Tag, model_validator

from mcmcpdf.card.data import DataSettings
from mcmcpdf.card.likelihood import LikelihoodSettings
from mcmcpdf.card.parameters import Parameter, check_usage
from mcmcpdf.card.pdfs import Pdfs
from mcmcpdf.card.sampler import ReplicaSettings, SamplerSettings
from mcmcpdf.card.section import Section
from mcmcpdf.card.theory import TheorySettings


def _freedom(given: Any) -> str:
    return "free" if isinstance(given, dict | Parameter) else "fixed"


FixedOrFree = Annotated[
    Annotated[float, Tag("fixed")] | Annotated[Parameter, Tag("free")], Discriminator(_freedom)
]


class Card(Section):
    data: DataSettings
    theory: TheorySettings = TheorySettings()
    pdfs: Pdfs
    parameters: dict[str, FixedOrFree] = Field(default_factory=dict)
    likelihood: LikelihoodSettings = LikelihoodSettings()
    seed: int = Field(default=1, ge=0, lt=2**63)
    sampler: SamplerSettings = SamplerSettings()
    replicas: ReplicaSettings = ReplicaSettings()

    @model_validator(mode="after")
    def _check_parameters(self) -> Self:
        used = self.pdfs.used_parameters() | self.theory.used_parameters() | self.likelihood.used_parameters()
        check_usage(self.parameters, used)
        starts = {
            name: entry.start for name, entry in self.parameters.items() if isinstance(entry, Parameter)
        }
        self.pdfs.check_start(starts | self.fixed)
        return self

    @property
    def free_names(self) -> tuple[str, ...]:
        return tuple(name for name, entry in self.parameters.items() if isinstance(entry, Parameter))

    @property
    def fixed(self) -> dict[str, float]:
        return {name: entry for name, entry in self.parameters.items() if not isinstance(entry, Parameter)}
