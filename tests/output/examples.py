import re
from pathlib import Path

ROOT = Path(__file__).parents[2]


def examples(page):
    """The (language, code) of each `sh` and `python` block on a page of the docs."""
    return re.findall(
        r"^```(sh|python)\n(.*?)^```", (ROOT / "docs" / page).read_text(), re.DOTALL | re.MULTILINE
    )
