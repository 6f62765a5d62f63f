"""The result file, and the checkpoints from which a job resumes."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from mcmcpdf.store.result import StoredResult, open_result

__all__ = ["StoredResult", "open_result"]


def __getattr__(name: str) -> Any:
    """A job reports its status before NumPy and h5py are loaded, so the reader is imported on demand."""
    if name not in __all__:
        raise AttributeError(name)
    from mcmcpdf.store import result

    return getattr(result, name)
