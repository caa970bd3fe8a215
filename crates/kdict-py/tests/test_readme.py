"""The examples in the READMEs, the guide and the package's page run as they are written."""

import re
import shutil
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[3]
PAGES = [*ROOT.glob("README.md"), ROOT / "crates/kdict-py/README.md", ROOT / "docs/python.md"]
PAGES += sorted(ROOT.glob("docs/guide/[a-z]*.md"))


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_examples_run(page, kdict, tmp_path, monkeypatch):
    shutil.copytree(ROOT / "datasets", tmp_path / "datasets", ignore=lambda *_: ["cache"])
    monkeypatch.chdir(tmp_path)
    blocks = re.findall(r"^```(sh|python)\n(.*?)^```", page.read_text("utf-8"), re.M | re.S)
    assert any(language == "python" for language, _ in blocks)
    names = {}
    for language, code in blocks:
        if language == "python":
            exec(code, names)
        else:
            for arguments in re.findall(r"^kdict (.*)", code, re.M):
                kdict(arguments)
