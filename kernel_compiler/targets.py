"""The systems and processors that kernels are compiled for."""

import platform
import sys
from typing import NamedTuple

from bpe_toolkit._runtime.library import AVX2, BASELINE

_AVX2_FEATURES = ("avx2", "bmi", "bmi2", "f16c", "fma", "lzcnt", "movbe")  # as in `entries.HAS_AVX2`
_ARCHITECTURES = {"amd64": "x86_64", "arm64": "aarch64", "ppc64le": "powerpc64le"}
_SYSTEMS = {"darwin": "macos", "win32": "windows"}


class BuildError(Exception):
    """A kernel or a tool failed. The message is all that a developer needs to see."""


class Target(NamedTuple):
    """A platform, named as in `aarch64-macos`."""

    architecture: str
    system: str

    @classmethod
    def host(cls) -> "Target":
        machine = platform.machine().lower()
        return cls(_ARCHITECTURES.get(machine, machine), _SYSTEMS.get(sys.platform, sys.platform.rstrip("0123456789")))

    @property
    def triple(self) -> str:
        """LLVM's name for it."""
        systems = {"linux": "unknown-linux-gnu", "macos": "apple-macosx11.0", "windows": "w64-windows-gnu"}
        return f"{self.architecture}-{systems.get(self.system, f'unknown-{self.system}')}"

    @property
    def processors(self) -> dict[str, str]:
        """LLVM's name for the processor of each instruction set."""
        return {BASELINE: "x86-64", AVX2: "x86-64-v3"} if self.architecture == "x86_64" else {BASELINE: "generic"}


def host_instruction_set() -> str:
    """The one that the library will choose on this machine."""
    from llvmlite import binding

    if Target.host().architecture != "x86_64":
        return BASELINE
    features = binding.get_host_cpu_features()
    return AVX2 if all(features.get(name) for name in _AVX2_FEATURES) else BASELINE
