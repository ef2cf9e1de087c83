"""Bring this checkout's library of kernels up to date. The first call of a kernel does so too."""

import argparse
import os
import sys
from pathlib import Path

from kernel_compiler.build import build, build_for_checkout
from kernel_compiler.targets import BuildError, Target


def main() -> None:
    parser = argparse.ArgumentParser("python -m kernel_compiler", description=__doc__)
    parser.add_argument(
        "--for-wheel",
        type=Path,
        metavar="FILE",
        help="instead, write a library for every processor of this platform, or of BPE_TARGET, and print its wheel tag",
    )
    output = parser.parse_args().for_wheel
    if not output:
        build_for_checkout()
        return
    target = Target.named(name) if (name := os.environ.get("BPE_TARGET")) else Target.host()
    output.write_bytes(build(target, list(target.processors)))
    print(target.wheel_tag)


if __name__ == "__main__":
    try:
        main()
    except BuildError as error:
        sys.exit(str(error))
