"""`python -m kernel_compiler`: bring this checkout's library up to date. The first call of a kernel does so too."""

import sys

from kernel_compiler.build import build_for_checkout
from kernel_compiler.targets import BuildError

if __name__ == "__main__":
    try:
        build_for_checkout()
    except BuildError as error:
        sys.exit(str(error))
