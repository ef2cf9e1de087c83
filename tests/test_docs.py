"""The examples of every page run as they stand and pass mypy, and the links lead somewhere.

Examples are fenced as sh or python. Those that need more than a checkout, such as a cluster, are fenced as shell or py.
"""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.oracles import ROOT
from tests.typing_check import mypy_errors

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def examples(page):
    found = re.findall(r"(?ms)^```(sh|python)\n(.*?)^```", page.read_text("utf-8"))
    return [(language, code) for language, code in found if "scripts/setup/" not in code]  # .ci/run runs those


@pytest.mark.parametrize("page", [page for page in PAGES if examples(page)], ids=lambda page: page.name)
def test_examples(page, tmp_path):
    for folder in "corpora", "scripts":
        shutil.copytree(ROOT / folder, tmp_path / folder)
    environment = os.environ | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    for language, code in examples(page):
        command = ["bash", "-eo", "pipefail"] if language == "sh" else [sys.executable]
        done = subprocess.run([*command, "-c", code], cwd=tmp_path, env=environment, capture_output=True, text=True)
        assert done.returncode == 0, code + done.stderr


def test_the_python_examples_have_no_type_errors(tmp_path):
    scripts = {
        f"{page.stem.replace('-', '_')}_{number}": code
        for page in PAGES
        for number, (language, code) in enumerate(examples(page))
        if language == "python"
    }
    assert scripts
    assert mypy_errors(scripts, tmp_path) == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links(page):
    for path, anchor in re.findall(r"\]\((?!http)([\w./-]*)#?([\w-]*)\)", page.read_text("utf-8")):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"(?m)^#+ (.*)", target.read_text("utf-8"))
            assert anchor in [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings]


def test_the_readme_lists_every_page():
    readme = PAGES[0].read_text("utf-8")
    assert [page.name for page in PAGES[1:] if f"(docs/{page.name})" not in readme] == []
