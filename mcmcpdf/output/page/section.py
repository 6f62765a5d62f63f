"""What a page is made of."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, TypeAlias

from mcmcpdf.output.plot import Plot
from mcmcpdf.output.table import Table, paragraphs

Item: TypeAlias = str | Table | Plot


@dataclass(frozen=True)
class Section:
    """Plain paragraphs, tables and figures, in the order shown. A verdict stands in a coloured box."""

    title: str
    items: Sequence[Item]
    verdict: Literal["passed", "failed", "note"] | None = None


def as_text(sections: Sequence[Section]) -> str:
    """The paragraphs and tables, for a terminal."""
    return paragraphs(*(item for section in sections for item in section.items if not isinstance(item, Plot)))
