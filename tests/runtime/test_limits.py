import psutil
import pytest

from bpe_toolkit._runtime import limits
from tests.corpus.reading import write

VERSION_2 = "0::/slurm/job/step\n", {"slurm/job/memory.max": "5000000\n", "slurm/job/step/memory.max": "max\n"}
VERSION_1 = "4:memory:/slurm/job\n3:cpu,cpuacct:/slurm/job\n", {"memory/slurm/memory.limit_in_bytes": "5000000\n"}
VERSION_2[1].update({"slurm/cpu.max": "150000 100000\n", "slurm/job/cpu.max": "max 100000\n"})
VERSION_1[1].update({"cpu,cpuacct/slurm/cpu.cfs_quota_us": "150000", "cpu,cpuacct/slurm/cpu.cfs_period_us": "100000"})


@pytest.fixture
def control_groups(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "_MEMBERSHIP", tmp_path / "cgroup")
    monkeypatch.setattr(limits, "_CGROUPS", tmp_path)
    monkeypatch.setattr(limits.os, "sched_getaffinity", lambda _: range(64), raising=False)
    limits._cpu_quotas.cache_clear()
    yield tmp_path
    limits._cpu_quotas.cache_clear()


@pytest.mark.parametrize(("membership", "files"), [VERSION_1, VERSION_2])
def test_the_limits_of_a_group_above_ours_count(control_groups, membership, files):
    for name, content in (files | {"cgroup": membership}).items():
        write(control_groups / name, content)
    assert (limits.memory_limit(), limits.core_count()) == (5_000_000, 2)


def test_without_control_groups_the_machine_is_the_limit(control_groups):
    assert (limits.memory_limit(), limits.core_count()) == (psutil.virtual_memory().total, 64)
