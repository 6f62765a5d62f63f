"""Write a page, and its figures' files."""

import base64
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from urllib.parse import quote

import jinja2
from markupsafe import Markup, escape

from mcmcpdf.arrays import Map
from mcmcpdf.errors import InputError
from mcmcpdf.files.atomic import atomic
from mcmcpdf.files.inputs import protect_inputs
from mcmcpdf.output.figure_files import render
from mcmcpdf.output.page.section import Section
from mcmcpdf.output.plot import Plot
from mcmcpdf.output.table import Table
from mcmcpdf.store.folder import is_report

_LINKED_FILE = re.compile(r'<a href="[^"/]*/([\w-]+\.(?:pdf|csv))">')


def write_page(title: str, sections: Iterable[Section], path: Path, map: Map = map) -> None:
    """Write the page `path`, and its figures into NAME_figures beside it. Only an earlier page is replaced.

    With lazy `sections`, a `map` that starts each task as it arrives draws the first figures while the later
    ones are computed. A section without items is left out.
    """
    check_destination(path)
    folder = _figures_of(path)
    shown: list[Section] = []
    names: list[str] = []

    def plots() -> Iterator[Plot]:
        for section in sections:
            shown.extend([section] if section.items else [])
            for item in section.items:
                if isinstance(item, Plot):
                    names.append(item.name)
                    yield item

    contents = list(map(render, plots()))
    rendered = dict(zip(names, contents, strict=True))
    pictures = {name: base64.b64encode(files["svg"]).decode() for name, files in rendered.items()}
    page = _template().render(name=title, sections=shown, pictures=pictures, folder=quote(folder.name))
    files = {f"{name}.{kind}": each[kind] for name, each in rendered.items() for kind in ("pdf", "csv")}
    try:
        folder.mkdir(parents=True, exist_ok=True)
        earlier = _LINKED_FILE.findall(path.read_text(errors="replace")) if path.exists() else []
        # The earlier page's figures would look current. Unlinking first also keeps a link's target whole.
        for name in (*earlier, *files):
            (folder / name).unlink(missing_ok=True)
        with atomic(path) as temporary:
            temporary.write_text(page, encoding="utf-8", errors="replace")
        for name, content in files.items():
            (folder / name).write_bytes(content)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}; choose another place for the report with -o") from None


def _template() -> jinja2.Template:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__, ""), autoescape=True, trim_blocks=True
    )
    environment.tests["table"] = lambda item: isinstance(item, Table)
    environment.filters["with_code"] = _with_code
    return environment.get_template("page.html")


def _with_code(text: str) -> Markup:
    """Escaped text, in which backticks mark code as they do in the terminal's messages."""
    return Markup(re.sub(r"`([^`]+)`", r"<code>\1</code>", str(escape(text))))


def _figures_of(path: Path) -> Path:
    """The folder of a page's figures."""
    return path.with_name(f"{path.stem}_figures")


def check_destination(path: Path, inputs: Iterable[Path] = ()) -> None:
    """Refuse a page that, with its figures, would replace what is read or anything but an earlier page."""
    protect_inputs(inputs, [path, _figures_of(path)])
    if is_report(path):
        return
    if path.exists():
        raise InputError(f"{path} exists and is not a report; choose another file with -o")
    folder = _figures_of(path)
    if folder.exists() and folder.name not in ("report_figures", "compare_figures"):
        raise InputError(f"{folder} exists and belongs to no report; choose another file with -o")
