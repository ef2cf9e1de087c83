"""Install the project and its oracles, and run the tests. Arguments go to pytest."""

import os
import sys

from environments import project_environment, run, tokenizers_1_environment

# Compile the main kernels once, instead of once in each of pytest's workers.
WARM_UP = """
from bpe_toolkit import train
for sample in "corpora/prose.txt", "corpora/dna.fa":
    train([sample], vocab_size=300).encode_batch(["GATTACA"])
"""

if __name__ == "__main__":
    python = project_environment("test", "lint")
    if "BPE_TOKENIZERS_1_PYTHON" not in os.environ:
        os.environ["BPE_TOKENIZERS_1_PYTHON"] = str(tokenizers_1_environment())
    run(python, "-m", "compileall", "-q", "bpe_toolkit")
    run(python, "-c", WARM_UP)
    run(python, "-m", "pytest", "--numprocesses=auto", "--maxprocesses=8", "--dist=worksteal", *sys.argv[1:])
