"""What `status` prints."""

from typing import Any


def status_text(seen: dict[str, Any], phase: str) -> str:
    """The JSON object of `status` for people, with `phase` as its line of progress."""
    rows = {
        "state": seen["state"],
        "phase": phase,
        "draws saved": f"{seen['draws_done']:,}",
        "acceptance": seen["acceptance"] is not None and f"{seen['acceptance']:.3f}",
        "split R-hat": seen["r_hat"] is not None and f"{seen['r_hat']:.4f}",
    }
    return "\n".join(f"{label:<13}{text}" for label, text in rows.items() if text)
