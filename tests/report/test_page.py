import re
import shutil
from xml.etree import ElementTree

import matplotlib
import pytest
from markdown_it import MarkdownIt

from benchmarks.reporting import invented_results

pytestmark = pytest.mark.xdist_group("report page")

NAMES = ["plain", "<script>alert(1)</script>", "$x_1$ | *y*", "=SUM(A1)", "_μέθοδος 算法"]
DATASETS = ["</svg><img src=x>", "a/b", "A B", "雨"]
CLAIM = {
    "says": "The <i>first</i> is best.",
    "caveat": "Or [not](x).",
    "of": {"algorithm": NAMES[1]},
    "against": {"algorithm": NAMES[0]},
    "below": 1,
}


@pytest.fixture(scope="module")
def folder(render):
    axes = {"dataset": DATASETS, "map_size": [4, 6, 12, 17], "dimensionality": [2]}
    results = invented_results(axes, NAMES, 5, [CLAIM])
    results.runs["train_error"].loc[{"algorithm": NAMES[4], "map_size": [12, 17]}] /= 2
    return render(results)


def test_the_page_alone_opens_with_findings_made_from_the_numbers(folder, browse, tmp_path):
    page = browse(shutil.copy(folder / "index.html", tmp_path / "index.html"))
    assert page.locator("h2").all_inner_texts() == [
        *("Findings", "Claims", "Ranking", "Figures", "Learned maps"),
        *("Failures", "Methods", "Provenance"),
    ]
    findings = page.inner_text("#findings")
    assert "1 claim: 1 contradicted" in findings
    assert "By training error, plain ranks first (mean rank 1.5 of 5, over 16 problems)" in findings
    assert f"On large maps {NAMES[4]} ranks first" in findings
    assert "The tests put plain ahead of every other" in findings


def test_the_controls_work(folder, browse):
    page = browse(folder / "index.html")
    figures = page.locator("#figures svg:visible")
    page.get_by_role("button", name=DATASETS[3]).first.click()
    assert figures.get_attribute("aria-label").startswith(f"On {DATASETS[3]},")
    titles = set()
    for button in page.locator("#figures > .deck > .tabs button").all():
        button.click()
        titles.add(figures.get_attribute("aria-label"))
    assert len(titles) == 7

    page.select_option("#highlight", label=NAMES[2])
    opacity = "mark => getComputedStyle(mark).opacity"
    assert figures.locator(".algorithm-2").first.evaluate(opacity) == "1"
    assert figures.locator(".algorithm-0").first.evaluate(opacity) == "0.15"

    page.select_option("#one", label=NAMES[4])
    page.select_option("#other", label=NAMES[0])
    rows = [row.split("\t")[:5] for row in page.locator("#duel tr").all_inner_texts()]
    assert ["map size 4", "0", "0", "4", "−1.00"] in rows
    assert ["map size 17", "4", "0", "0", "1.00"] in rows

    assert not page.get_by_text("What could decide it").is_visible()
    page.click("#claims summary")
    assert page.get_by_text("What could decide it: Or [not](x).").is_visible()


def test_names_stay_text_in_the_page(folder, browse):
    page = browse(folder / "index.html")
    assert page.locator("img, i").count() == 0
    assert page.locator("#highlight option").all_inner_texts()[1:] == NAMES
    assert set(NAMES) <= set(page.locator("#ranking svg text").all_text_contents())


def test_names_stay_text_in_the_readme(folder):
    markdown = (
        MarkdownIt("commonmark").enable("table").parse((folder / "README.md").read_text("utf-8"))
    )
    inline = [child for token in markdown for child in token.children or ()]
    assert not {"html_inline", "em_open"} & {token.type for token in inline}
    assert {*NAMES, CLAIM["says"]} <= {token.content for token in inline}
    targets = {token.attrs.get("href") or token.attrs.get("src") for token in inline}
    assert [t for t in targets - {None, "manifest.json"} if not (folder / t).exists()] == []


def test_every_figure_is_linked_as_svg_and_pdf(folder):
    links = re.findall(
        r'href="((?:figures|tables)/[^"]+)"', (folder / "index.html").read_text("utf-8")
    )
    assert sorted(links) == sorted(
        path.relative_to(folder).as_posix() for path in folder.glob("*/*")
    )
    assert len(list(folder.glob("figures/error-by-size-*.pdf"))) == len(DATASETS)
    for path in folder.glob("figures/*.svg"):
        assert ElementTree.parse(path).getroot().get("aria-label")


def test_the_same_results_give_the_same_bytes_whatever_the_users_style(render):
    def contents():
        axes = {"dataset": ["x"], "map_size": [4], "dimensionality": [2]}
        folder = render(invented_results(axes, ["only"], 1))
        return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*.*")}

    first = contents()
    with matplotlib.rc_context({"font.size": 30, "text.usetex": True, "savefig.bbox": "tight"}):
        assert contents() == first
