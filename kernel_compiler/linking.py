"""Joining object files into a shared library, with the linker in the `ziglang` package. No C compiler is needed."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

from bpe_toolkit._runtime import cpython
from kernel_compiler.targets import BuildError, Target

# Elsewhere, names are looked up in the running process. Windows wants to be told which library has each.
_WINDOWS_IMPORTS = {
    "python3.dll": [name for name, value in vars(cpython).items() if name.startswith("Py") and hasattr(value, "role")],
    "ntdll.dll": ["memcmp", "memcpy", "memmove", "memset", "__chkstk", "___chkstk_ms == __chkstk"],
}


def link(objects: list[Path], target: Target) -> bytes:
    """The library's bytes."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "objects").write_text("\n".join(f'"{path.as_posix()}"' for path in objects), encoding="utf-8")
        if target.system == "windows":
            machine = {"x86_64": "i386:x86-64", "aarch64": "arm64"}[target.architecture]
            for library, names in _WINDOWS_IMPORTS.items():
                (folder / "names.def").write_text("\n".join([f"LIBRARY {library}", "EXPORTS", *names]))
                _zig(folder, "dlltool", "-m", machine, "-d", "names.def", "-l", f"{library}.lib")
            imports = [f"{library}.lib" for library in _WINDOWS_IMPORTS]
            _zig(
                folder,
                "lld-link",
                "-lldmingw",
                "-dll",
                "-noentry",
                "-Brepro",
                "-out:kernels.native",
                "@objects",
                *imports,
            )
        elif target.system == "macos":
            options = "-shared", "-nostdlib", "-Wl,-undefined,dynamic_lookup", "-Wl,-install_name,kernels.native"
            _zig(
                folder, "cc", f"--target={target.architecture}-macos.11.0", *options, "-o", "kernels.native", "@objects"
            )
        else:
            _zig(folder, "ld.lld", "-shared", "-z", "noexecstack", "-z", "now", "-o", "kernels.native", "@objects")
        return (folder / "kernels.native").read_bytes()


def _zig(folder: Path, *arguments: str) -> None:
    environment = os.environ | {"ZIG_GLOBAL_CACHE_DIR": str(folder), "ZIG_LOCAL_CACHE_DIR": str(folder)}
    command = [sys.executable, "-m", "ziglang", *arguments]
    done = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)
    if done.returncode:
        raise BuildError(f"Linking the kernels failed:\n{done.stderr}")
