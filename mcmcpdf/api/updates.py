"""Profiled and reweighted sets that print their summary."""

from typing import Any

from mcmcpdf.api.printing import Printable
from mcmcpdf.output.text.update import update_json, update_text
from mcmcpdf.studies.published.updated_set import UpdatedSet


class PrintableUpdate(Printable, UpdatedSet):
    """An `UpdatedSet` that prints as `summary` does: the whole run's, even after `thinned`."""

    def _keys(self) -> dict[str, Any]:
        return update_json(UpdatedSet(self.stored))

    def _text(self) -> str:
        return update_text(UpdatedSet(self.stored))
