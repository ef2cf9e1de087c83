"""Hatchling's build hook: compile the kernels, and give the wheel its platform tag."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class KernelsHook(BuildHookInterface):
    """Runs `python -m kernel_compiler`, for a wheel or for an editable install."""

    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        self._folder = tempfile.TemporaryDirectory()
        if version == "editable":  # a checkout compiles what its edits make stale, so it needs the compiler's tools
            build_data["dependencies"] += [name for name in self.metadata.build.requires if "hatchling" not in name]
            self._compile()
            return
        library = Path(self._folder.name, "kernels.native")
        platform = self._compile("--for-wheel", str(library))
        build_data["force_include"][str(library)] = f"bpe_toolkit/_runtime/{library.name}"
        build_data.update(pure_python=False, tag=f"cp311-abi3-{platform}")

    def finalize(self, version: str, build_data: dict[str, Any], artifact_path: str) -> None:
        self._folder.cleanup()

    def _compile(self, *arguments: str) -> str:
        cache = {} if os.access(self.root, os.W_OK) else {"BPE_KERNEL_CACHE": self._folder.name}
        command = [sys.executable, "-m", "kernel_compiler", *arguments]
        done = subprocess.run(command, cwd=self.root, env=cache | dict(os.environ), stdout=subprocess.PIPE, text=True)
        if done.returncode:
            sys.exit("The kernels could not be compiled; see above.")
        return done.stdout.strip()
