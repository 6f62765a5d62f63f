"""Put the sections together, and write the page and the figures' files."""

import base64
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from urllib.parse import quote

import jinja2

from mcmcpdf.arrays import Map
from mcmcpdf.errors import InputError
from mcmcpdf.output.comparison.sections import report_section
from mcmcpdf.output.page.section import Section, Subject
from mcmcpdf.output.plot import Plot, render
from mcmcpdf.output.report import chains, goodness, marginals, overview, pdfs, tension
from mcmcpdf.output.table import Table
from mcmcpdf.store.files import published

Builder = Callable[[Subject], Section]

# In the page's order. A section without items is left out.
SECTIONS: list[Builder] = [
    overview.verdict,
    overview.parameters,
    chains.chains,
    marginals.distributions,
    pdfs.pdfs,
    report_section,
    goodness.goodness,
    tension.tension,
    overview.settings,
]
_MARK = '<meta name="generator" content="mcmcpdf">'


def write_report(
    subject: Subject, path: Path, map: Map = map, builders: Sequence[Builder] = SECTIONS
) -> None:
    """Write the page `path`, and its figures into NAME_figures beside it. Only an earlier report is replaced.

    A `map` that starts each task as it arrives draws the first figures while the later ones are computed.
    """
    refuse_to_replace(path)
    folder = _figures_of(path)
    sections: list[Section] = []
    names: list[str] = []

    def plots() -> Iterator[Plot]:
        for build in builders:
            sections.append(build(subject))
            for item in sections[-1].items:
                if isinstance(item, Plot):
                    names.append(item.name)
                    yield item

    contents = list(map(render, plots()))
    rendered = dict(zip(names, contents, strict=True))
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__, ""), autoescape=True, trim_blocks=True
    )
    environment.tests["table"] = lambda item: isinstance(item, Table)
    page = environment.get_template("page.html").render(
        name=subject.name,
        sections=[section for section in sections if section.items],
        pictures={name: base64.b64encode(files["svg"]).decode() for name, files in rendered.items()},
        folder=quote(folder.name),
    )
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with published(path) as temporary:
            temporary.write_text(page, encoding="utf-8", errors="replace")
        for name, files in rendered.items():
            for suffix in ("pdf", "csv"):
                (folder / f"{name}.{suffix}").write_bytes(files[suffix])
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}; choose another place for the report with -o") from None


def _figures_of(path: Path) -> Path:
    return path.with_name(f"{path.stem}_figures")


def refuse_to_replace(path: Path) -> None:
    folder = _figures_of(path)
    if path.is_file():
        with path.open(errors="replace") as file:
            if _MARK in file.read(500):
                return
    if path.exists():
        raise InputError(f"{path} exists and is not a report; choose another file with -o")
    if folder.exists() and folder.name not in ("report_figures", "compare_figures"):
        raise InputError(f"{folder} exists and belongs to no report; choose another file with -o")
