"""Install the project and its oracles, and run the tests. Arguments go to pytest."""

import os
import sys
from concurrent.futures import ThreadPoolExecutor

from environments import project_environment, run, tokenizers_1_environment, transformers_4_environment

ORACLES = {"BPE_TOKENIZERS_1_PYTHON": tokenizers_1_environment, "BPE_TRANSFORMERS_4_PYTHON": transformers_4_environment}

if __name__ == "__main__":
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # the tests start hundreds of processes
    with ThreadPoolExecutor() as pool:
        oracles = {variable: pool.submit(make) for variable, make in ORACLES.items() if variable not in os.environ}
        python = project_environment("test", "lint")
    os.environ.update({variable: str(made.result()) for variable, made in oracles.items()})
    run(python, "-m", "pytest", "--numprocesses=auto", "--maxprocesses=8", "--dist=worksteal", *sys.argv[1:])
