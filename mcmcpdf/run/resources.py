"""The memory and disk that a job needs, checked before it starts."""

import contextlib
import math
import os
import re
import resource
import shutil
from pathlib import Path

import psutil

from mcmcpdf.card import Card
from mcmcpdf.errors import InputError

_RANK_BYTES = 150e6  # the interpreter and its libraries
_ANALYSIS_BYTES_PER_DRAW = 130  # one quantity, with the ranks and transforms of its diagnostics
_WARM_UP_BYTES_PER_POINT = 105e3  # measured: about 20 arrays over the surrogate's 600 or more draws
_REPLICA_COPIES = 4  # as received, as saved, and joined into one table
_SMALL_FILES_BYTES = 1e6
_CGROUP_LIMITS = ("/sys/fs/cgroup{}/memory.max", "/sys/fs/cgroup/memory{}/memory.limit_in_bytes")


def usable_memory() -> float:
    """The bytes that this job may use on this machine, under a container's, SLURM's and ulimit's limits."""
    own = psutil.Process().memory_info()
    limits: list[float] = [psutil.virtual_memory().available + own.rss]
    if (address_space := resource.getrlimit(resource.RLIMIT_AS)[0]) > 0:
        limits.append(address_space - (own.vms - own.rss))  # Libraries map more than they use.
    if allocated := _slurm_memory():
        limits.append(allocated)
    with contextlib.suppress(OSError):
        for line in Path("/proc/self/cgroup").read_text().splitlines():
            group = Path(line.split(":", 2)[2])
            for pattern in _CGROUP_LIMITS:
                for level in (group, *group.parents):
                    with contextlib.suppress(OSError, ValueError):
                        limits.append(int(Path(pattern.format(level)).read_text()))
    return float(min(limits))


def _slurm_memory() -> float:
    """As for sbatch's --mem: megabytes unless a unit follows, and 0 for all there is."""
    match = re.fullmatch(
        r"(\d+(?:\.\d+)?)([KMGT]?)B?", os.environ.get("SLURM_MEM_PER_NODE", "").strip().upper()
    )
    return float(match[1]) * 1024 ** (1 + "KMGT".index(match[2] or "M")) if match else 0.0


def analyses_at_once(chains: int, draws: int) -> int:
    """How many quantities the ranks of one machine can analyse side by side."""
    return max(1, int(usable_memory() // _analysis_bytes(chains * draws)))


def require_room(
    folder: Path, parameters: int, chains: int, draws: int, replicas: int, saved_chains: int = 0
) -> None:
    """Raise InputError unless a job of this size fits in memory, and beside what `folder` already holds.

    `saved_chains` is the number in the checkpoints, which hold whole blocks.
    """
    row = 8 * (parameters + 2) + 2
    memory = max(_analysis_bytes(chains * draws), _RANK_BYTES + _REPLICA_COPIES * row * replicas)
    size = f"{chains:,} chains of {draws:,} draws and {replicas:,} replicas"
    advice = "Lower sampler.chains, sampler.draws (sampler.thin keeps the precision) or replicas.count"
    if memory > (usable := usable_memory()):
        raise InputError(
            f"{size} need {_size(memory)} of memory, and {_size(usable)} is available. {advice}."
        )
    result, checkpoints = (row * (count * draws + replicas) for count in (chains, saved_chains))
    saved = sum(path.stat().st_size for path in folder.glob("checkpoints/*/*/*.npz"))
    disk = _SMALL_FILES_BYTES + result + max(checkpoints - saved, 0)
    existing = next(path for path in (folder.resolve(), *folder.resolve().parents) if path.exists())
    if disk > (free := shutil.disk_usage(existing).free):
        raise InputError(
            f"{size} need {_size(disk)} of disk in {folder}, and {_size(free)} is free. {advice}."
        )


def require_room_for_card(folder: Path, card: Card, draws: int) -> None:
    """`require_room` for a run of this card."""
    sampler = card.sampler
    whole_blocks = sampler.block_size * math.ceil(sampler.chains / sampler.block_size)
    draws = 0 if card.replicas_only else draws
    require_room(folder, len(card.sampled), sampler.chains, draws, card.replicas.count, whole_blocks)


def require_memory_for_warm_up(card: Card, points: int) -> None:
    """Raise InputError unless the surrogate of a card with so many data points can be fitted."""
    needed = _RANK_BYTES + _WARM_UP_BYTES_PER_POINT * points
    if card.sampler.method == "hmc" and not card.replicas_only and needed > (usable := usable_memory()):
        raise InputError(
            f"warm-up on {points:,} data points needs {_size(needed)} of memory, and {_size(usable)} is "
            "available. Give the job more memory, or cut points."
        )


def _analysis_bytes(draws: int) -> float:
    return _RANK_BYTES + _ANALYSIS_BYTES_PER_DRAW * draws


def _size(count: float) -> str:
    return f"{count / 1e9:,.1f} GB" if count >= 1e9 else f"{count / 1e6:.1f} MB"
