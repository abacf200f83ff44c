"""The tutorial's commands run as written, and the docs agree with the code."""

import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

from fcmlab.learners.registry import BUILT_IN, LEARNERS, parameters

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def blocks(page):
    return re.findall(r"^```(\w+)\n(.*?)^```", (ROOT / "docs" / page).read_text(), re.M | re.S)


def test_the_tutorial(tmp_path):
    for language, text in blocks("tutorial.md") + blocks("python.md"):
        named = re.match(r"# (\w+\.\w+)\n", text)
        if named or language == "yaml":
            (tmp_path / (named[1] if named else "study.yaml")).write_text(text)
            continue
        lines = [["-m", *shlex.split(line)] for line in text.splitlines() if language == "sh"]
        for arguments in lines or [["-c", text]]:
            done = subprocess.run(
                [sys.executable, *arguments], cwd=tmp_path, capture_output=True, text=True
            )
            assert done.returncode == 0, f"{arguments}\n{done.stdout}{done.stderr}"
    for name in ("load-fit/map.png", "load-fit/forecast.png", "next.csv", "map.png"):
        assert (tmp_path / name).stat().st_size > 1000
    assert "DE ends below" in (tmp_path / "reports/first/index.html").read_text()
    assert '"computed": 18,' in (tmp_path / "reports/mine/manifest.json").read_text()


def test_every_learner_and_parameter_is_documented():
    page = (ROOT / "docs/algorithms.md").read_text()
    names = {*BUILT_IN, *(key for name in LEARNERS for key in parameters(name).model_fields)}
    assert {name for name in names if f"`{name}" not in page} == set()


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for file, anchor in re.findall(r"\]\(([^:)#]*)#?([^:)]*)\)", page.read_text()):
        target = page.parent / file if file else page
        assert target.exists(), file
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.M)
            assert anchor in {re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings}
