"""The systems and processors that kernels are compiled for."""

import platform
import sys
import sysconfig
from typing import NamedTuple

from bpe_toolkit._runtime.library import AVX2, BASELINE

_AVX2_FEATURES = ("avx2", "bmi", "bmi2", "f16c", "fma", "lzcnt", "movbe")  # as in `entries.HAS_AVX2`
_ARCHITECTURES = {"amd64": "x86_64", "arm64": "aarch64", "ppc64le": "powerpc64le"}
_SYSTEMS = {"darwin": "macos", "win32": "windows"}
_WHEEL_TAGS = {
    "x86_64-linux": "manylinux_2_17_x86_64",
    "aarch64-linux": "manylinux_2_17_aarch64",
    "x86_64-macos": "macosx_11_0_x86_64",
    "aarch64-macos": "macosx_11_0_arm64",
    "x86_64-windows": "win_amd64",
    "aarch64-windows": "win_arm64",
}


class BuildError(Exception):
    """A kernel or a tool failed. The message is all that a developer needs to see."""


class Target(NamedTuple):
    """A platform, named as in `aarch64-macos`."""

    architecture: str
    system: str

    @classmethod
    def named(cls, name: str) -> "Target":
        if name not in _WHEEL_TAGS:
            raise BuildError(f"There is no target {name!r}; the targets are {', '.join(_WHEEL_TAGS)}.")
        return cls(*name.split("-"))

    @classmethod
    def host(cls) -> "Target":
        """That of this interpreter."""
        if sys.maxsize < 1 << 32 or sys.byteorder != "little":
            raise BuildError("The kernels need a 64-bit, little-endian Python.")
        # On Windows, platform.machine() names the hardware, even to an emulated Python.
        machine = (
            sysconfig.get_platform().removeprefix("win-") if sys.platform == "win32" else platform.machine()
        ).lower()
        return cls(_ARCHITECTURES.get(machine, machine), _SYSTEMS.get(sys.platform, sys.platform.rstrip("0123456789")))

    @property
    def wheel_tag(self) -> str:
        """The platform in a wheel's name."""
        lacks_glibc = self == self.host() and self.system == "linux" and platform.libc_ver()[0] != "glibc"
        own_tag = sysconfig.get_platform().replace("-", "_").replace(".", "_")
        return own_tag if lacks_glibc else _WHEEL_TAGS.get("-".join(self), own_tag)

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
