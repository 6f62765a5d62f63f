"""Which correlated errors of different sets are one source.

Sources are shared by name. The card renames them, HERA's two published sets of names are made one, and sets
that very likely share sources under other names are refused.
"""

import re
from collections.abc import Sequence
from itertools import combinations

from mcmcpdf.card.data import SetSettings
from mcmcpdf.data.dataset import DataSet, own_prefix
from mcmcpdf.data.reading import Entry
from mcmcpdf.data.stack import common_name
from mcmcpdf.errors import InputError
from mcmcpdf.files.text import nearest, quoted, substitute

# nnpdf-data's names for the sources of the HERA I+II combination, by xFitter's. Their columns are equal.
_HERA_NAMES = {
    **{f"sysHZComb{1000 + number}": f"HC_sys{number}" for number in range(1, 163)},
    **{f"proc_tb2{number}": f"HC_delta_{number}" for number in range(1, 5)},
    "proc_nrl": "HC_delta_rel",
    "proc_gp": "HC_delta_gp",
    "proc_had": "HC_delta_had",
}
_MANY = 10  # two experiments hardly have the same number of sources, if it is at least this


def share_sources(entries: Sequence[Entry], settings: Sequence[SetSettings]) -> tuple[DataSet, ...]:
    """The sets, with one name for each source."""
    renamings = [_cards_names(entry, own, entries) for entry, own in zip(entries, settings, strict=True)]
    if any(name in entry.sources_before_cuts for entry in entries for name in ("HC_sys1", "HC_delta_rel")):
        renamings = [
            {old: _HERA_NAMES.get(new, new) for old, new in renaming.items()} for renaming in renamings
        ]
    shareable = [
        [renaming[name] for name in _shareable(entry)]
        for entry, renaming in zip(entries, renamings, strict=True)
    ]
    in_doubt = [
        (entry, names)
        for entry, names, own in zip(entries, shareable, settings, strict=True)
        if own.sources != "as_named"
    ]
    _refuse_respellings(in_doubt)
    for first, second in combinations(in_doubt, 2):
        _refuse_kept_apart(*first, *second)
    return tuple(
        entry.data_set.rename_sources(names) for entry, names in zip(entries, renamings, strict=True)
    )


def _shareable(entry: Entry) -> list[str]:
    """The experimental sources that other sets could name."""
    prefix, of_theory = own_prefix(entry.data_set.name), set(entry.data_set.theory_sources)
    return [
        name for name in entry.sources_before_cuts if not name.startswith(prefix) and name not in of_theory
    ]


def _cards_names(entry: Entry, settings: SetSettings, entries: Sequence[Entry]) -> dict[str, str]:
    """Each source's name after the set's `sources` or `sources_as_in`."""
    set_name, names = entry.data_set.name, {name: name for name in entry.sources_before_cuts}
    if settings.sources_as_in:
        by_name = {other.data_set.name: other for other in entries}
        if settings.sources_as_in not in by_name:
            raise InputError(
                f"{set_name}: sources_as_in names no set of the card; "
                f"the nearest is {nearest(settings.sources_as_in, by_name)}"
            )
        ours, theirs = _shareable(entry), _shareable(by_name[settings.sources_as_in])
        if len(ours) != len(theirs):
            raise InputError(
                f"{set_name}: it has {len(ours)} sources and {settings.sources_as_in} {len(theirs)}, so "
                "sources_as_in cannot pair them; name the pairs with sources: {OURS: THEIRS}"
            )
        names |= dict(zip(ours, theirs, strict=True))
    # The first entry that fits a source wins.
    for old, new in reversed(settings.sources.items()) if isinstance(settings.sources, dict) else ():
        fits = {name: renamed for name in names if (renamed := substitute(name, old, new))}
        if not fits:
            like = f"; the nearest is {quoted(nearest(old, names))}" if names else ""
            raise InputError(f"{set_name}: sources names {quoted(old)}, which is none of its sources{like}")
        names |= fits
    if len(set(names.values())) < len(names):
        raise InputError(f"{set_name}: sources gives two of its sources the same name")
    return names


def _refuse_respellings(named: Sequence[tuple[Entry, list[str]]]) -> None:
    """Two sets that mean to share a source would otherwise be fitted as independent."""
    first: dict[str, tuple[str, str]] = {}
    for entry, names in named:
        for source in map(common_name, names):
            # Letter case and punctuation do not count, except between digits.
            key = re.sub(r"(?<!\d)[\s_.-]+|[\s_.-]+(?!\d)", "", source.lower())
            spelling, owner = first.setdefault(key, (source, entry.data_set.name))
            if spelling != source and owner != entry.data_set.name:
                raise InputError(
                    f"{entry.data_set.name}: the source {quoted(source)} is "
                    f"{quoted(spelling)} in {owner}. To share "
                    "it, give this set sources: "
                    f"{{{quoted(source)}: {quoted(spelling)}}}, and otherwise sources: as_named"
                )


def _refuse_kept_apart(first: Entry, ours: list[str], second: Entry, theirs: list[str]) -> None:
    """Within a format the names are their author's choice, but each format has its own."""
    if first.format == second.format or not ours or not theirs:
        return
    if second.format == "commondata":  # the advice is for the file
        first, ours, second, theirs = second, theirs, first, ours
    known = set(map(common_name, ours))
    apart = [name for name in theirs if common_name(name) not in known]
    if len(ours) == len(theirs) >= _MANY and apart:
        sign = f"both have {len(ours)} sources"
        remedy = f"sources_as_in: {quoted(first.data_set.name)} if they are in the same order, or else "
    elif first.experiment and first.experiment == second.experiment and len(apart) == len(theirs):
        sign, remedy = f"both are {first.experiment}'s", ""
    else:
        return
    raise InputError(
        f"data.sets: {first.data_set.name} and {second.data_set.name} seem "
        "to share sources of error under different "
        f"names, since {sign}: {_some(ours)} against {_some(apart)}. Say which are the same by giving "
        f"{second.data_set.name} the key {remedy}sources: {{ITS_NAME: THE_OTHER_NAME, ...}}. "
        "If none are, give it sources: as_named"
    )


def _some(names: list[str]) -> str:
    return ", ".join([*map(quoted, names[:6]), *["..."] * (len(names) > 6)])
