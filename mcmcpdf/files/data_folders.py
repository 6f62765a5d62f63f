"""Where public grids, factors and PDF sets are looked for, and where `download` puts them."""

import os
from pathlib import Path
from typing import Literal

import platformdirs

Kind = Literal["grids", "kfactors", "lhapdf"]

DOWNLOAD_HINT = "`mcmcpdf download CARD` fetches the public ones"

_SUBFOLDERS = {"grids": ("grids", "dis-grids"), "kfactors": ("kfactors",), "lhapdf": ("lhapdf",)}


def cache_folder() -> Path:
    """MCMCPDF_CACHE, or else the user's usual folder for caches."""
    return Path(os.environ.get("MCMCPDF_CACHE") or platformdirs.user_cache_dir("mcmcpdf")).expanduser()


def download_folder(kind: Kind) -> Path:
    """Where `download` keeps files of this kind."""
    return cache_folder() / "downloads" / kind


def data_folders(kind: Kind) -> list[Path]:
    """The folders that exist, in order: each of MCMCPDF_DATA and its subfolder `kind`, then the downloads."""
    listed = (
        Path(each).expanduser() for each in os.environ.get("MCMCPDF_DATA", "").split(os.pathsep) if each
    )
    folders = [root / name for root in listed for name in ("", *_SUBFOLDERS[kind])]
    return [folder.absolute() for folder in (*folders, download_folder(kind)) if folder.is_dir()]
