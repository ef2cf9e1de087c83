"""The examples in the README and the guides run as they stand, and the links lead somewhere."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.oracles import ROOT

GUIDES = ["README.md", *(f"docs/{name}.md" for name in ("dna", "code", "experiments", "editing", "training", "python"))]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


@pytest.mark.parametrize("page", GUIDES)
def test_examples(page, tmp_path):
    for folder in "corpora", "scripts":
        shutil.copytree(ROOT / folder, tmp_path / folder)
    environment = os.environ | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    examples = re.findall(r"(?ms)^```(sh|python)\n(.*?)^```", (ROOT / page).read_text("utf-8"))
    assert examples
    for language, code in examples:
        if "scripts/setup/" not in code:  # .ci/run runs those, and one of them runs this test
            command = ["bash", "-eo", "pipefail"] if language == "sh" else [sys.executable]
            done = subprocess.run([*command, "-c", code], cwd=tmp_path, env=environment, capture_output=True, text=True)
            assert done.returncode == 0, code + done.stderr


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links(page):
    for path, anchor in re.findall(r"\]\((?!http)([\w./-]*)#?([\w-]*)\)", page.read_text("utf-8")):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"(?m)^#+ (.*)", target.read_text("utf-8"))
            assert anchor in [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings]
