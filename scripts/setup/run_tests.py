"""Install the project and its oracles, and run the tests. Arguments go to pytest."""

import os
import sys

from environments import project_environment, run, tokenizers_1_environment, transformers_4_environment

ORACLES = {"BPE_TOKENIZERS_1_PYTHON": tokenizers_1_environment, "BPE_TRANSFORMERS_4_PYTHON": transformers_4_environment}

if __name__ == "__main__":
    python = project_environment("test", "lint")
    for variable, environment in ORACLES.items():
        if variable not in os.environ:
            os.environ[variable] = str(environment())
    run(python, "-m", "pytest", "--numprocesses=auto", "--maxprocesses=8", "--dist=worksteal", *sys.argv[1:])
