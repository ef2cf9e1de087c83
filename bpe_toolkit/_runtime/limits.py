"""How many cores and how much memory this process may use."""

import math
import os
import sys
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path, PurePosixPath

_MEMBERSHIP, _CGROUPS = Path("/proc/self/cgroup"), Path("/sys/fs/cgroup")


def core_count() -> int:
    """The cores that this process may run on, or fewer if a control group has a quota of CPU time."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return min([cores, *_cpu_quotas()])


def memory_limit() -> int | None:
    """The least of the machine's memory, the limits of the control groups, and `ulimit -v`."""
    limits = [
        int(value)
        for folder in _control_groups("memory")
        for value in _values(folder / "memory.max") + _values(folder / "memory.limit_in_bytes")
        if value.isdigit()
    ]
    if sys.platform == "win32":
        import psutil

        return psutil.virtual_memory().total
    import resource

    limits += [os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE"), resource.getrlimit(resource.RLIMIT_AS)[0]]
    return min((limit for limit in limits if limit > 0), default=None)


@cache
def _cpu_quotas() -> list[int]:
    """In whole cores. Version 2 of control groups has one file for the quota and its period, and version 1 has two."""
    quotas = []
    for folder in _control_groups("cpu"):
        version_1 = _values(folder / "cpu.cfs_quota_us") + _values(folder / "cpu.cfs_period_us")
        match _values(folder / "cpu.max") or version_1:
            case [quota, period] if quota.isdigit():
                quotas.append(math.ceil(int(quota) / int(period)))
    return quotas


def _control_groups(controller: str) -> Iterator[Path]:
    """The folders of this process's group and of all above it, since each limits those below."""
    with suppress(OSError):
        for line in _MEMBERSHIP.read_text().splitlines():
            _, controllers, path = line.split(":", 2)
            if not controllers or controller in controllers.split(","):
                group = PurePosixPath(path.lstrip("/"))
                yield from (_CGROUPS / controllers / place for place in (group, *group.parents))


def _values(path: Path) -> list[str]:
    try:
        return path.read_text().split()
    except OSError:
        return []
