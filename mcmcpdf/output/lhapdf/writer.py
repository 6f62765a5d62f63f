"""The files of a set."""

from pathlib import Path

from mcmcpdf.data.lhapdf.files import Metadata, info_path, member_path
from mcmcpdf.errors import InputError
from mcmcpdf.files.atomic import atomic
from mcmcpdf.output.lhapdf.files import header_text, write_member
from mcmcpdf.output.lhapdf.verdict import misses
from mcmcpdf.studies.export.sum_rules import SumRules, measure_sum_rules
from mcmcpdf.studies.export.tables import SetTables

_FORMAT = {"Format": "lhagrid1"}
_ORIGIN = {"Authors": "mcmcpdf", "Reference": "unpublished", **_FORMAT, "DataVersion": 1}


def write_set(tables: SetTables, folder: Path, description: str) -> SumRules:
    """The folder appears only when it is complete, and its files have kept the sum rules of the fit."""
    error_member = "replica" if tables.info["ErrorType"].startswith("replicas") else "error"
    try:
        folder.parent.mkdir(parents=True, exist_ok=True)
        with atomic(folder, sync=False) as staging:
            staging.mkdir()
            info = staging / info_path(folder).name
            paths = [staging / member_path(folder, each).name for each in range(tables.info["NumMembers"])]
            for number, keys, subgrids in tables.members:
                header = {"PdfType": error_member if number else "central"} | _FORMAT | keys
                write_member(paths[number], header, subgrids)
            found = measure_sum_rules(paths, Metadata(info, {}))
            if broken := [rule for rule in tables.imposed if found.is_broken(rule)]:
                raise InputError(
                    f"{folder} is not written, because {misses(found, broken)} Give the small-x exponents "
                    "higher lower bounds, or priors, and run again."
                )
            description = f"{description} {misses(found, tables.imposed)}".strip()
            info.write_bytes(header_text({"SetDesc": description} | _ORIGIN | tables.info))
    except OSError as error:
        raise InputError(f"{folder}: cannot write the set: {error.strerror}") from None
    return found
