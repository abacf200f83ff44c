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
def results():
    axes = {"dataset": DATASETS, "map_size": [4, 6, 12, 17], "dimensionality": [2]}
    results = invented_results(axes, NAMES, 5, [CLAIM])
    results.runs["train_error"].loc[{"algorithm": NAMES[4], "map_size": [12, 17]}] /= 2
    return results


@pytest.fixture(scope="module")
def folder(render, results):
    return render(results)


@pytest.fixture
def page(folder, browse):
    return browse(folder / "index.html")


def title(page):
    return page.inner_text("#figures h4:visible")


def duel(page):
    """The pair that the lists name, and the wins and losses at map size 17."""
    cells = page.locator("#duel tr", has_text="map size 17").locator("td").all_inner_texts()
    return page.input_value("#one"), page.input_value("#other"), cells[0], cells[2]


def drawn_algorithms(page):
    marks = page.locator("#figures .panels svg:visible").first.locator("[data-series]")
    return set(marks.evaluate_all("all => all.map(one => one.dataset.series)"))


def choose(page, names):
    page.click("#chooser summary")
    page.get_by_role("button", name="None").click()
    for name in names:
        page.get_by_role("checkbox", name=name).check()
    page.click("#chooser summary")


def test_the_page_alone_says_what_the_study_is_and_what_it_found(folder, browse, tmp_path):
    page = browse(shutil.copy(folder / "index.html", tmp_path / "index.html"))
    page.click("#terms summary")
    opening = page.inner_text("header")
    assert "fuzzy cognitive map" in opening and "Optimization Using Metaheuristics" in opening
    assert "training error" in page.locator("#terms dt").all_inner_texts()
    findings = page.inner_text("#findings")
    assert "1 claim: 1 contradicted" in findings
    assert "By training error, plain ranks first (mean rank 1.5 of 5, over 16 problems)" in findings
    assert f"On large maps {NAMES[4]} ranks first" in findings
    assert "The tests put plain ahead of every other" in findings


def test_back_from_a_figures_file_restores_the_pair_with_its_own_numbers(page):
    page.select_option("#one", NAMES[4])
    page.select_option("#other", NAMES[2])
    assert duel(page) == (NAMES[4], NAMES[2], "4", "0")
    page.locator("#figures figure:visible").get_by_role("link", name="SVG").click()
    page.wait_for_url("**/*.svg")
    page.go_back()
    page.wait_for_selector("body.ready")
    assert duel(page) == (NAMES[4], NAMES[2], "4", "0")
    page.select_option("#one", NAMES[0])
    page.select_option("#other", NAMES[4])
    assert duel(page) == (NAMES[0], NAMES[4], "0", "4")


def test_a_view_survives_back_a_reload_and_being_sent_as_a_link(folder, browse, page):
    first = title(page)
    page.locator("#figures").get_by_role("button", name=DATASETS[3]).click()
    choose(page, NAMES[1:3])
    page.locator("#figures .numbers summary:visible").click()
    link = "#" + page.url.partition("#")[2]
    page.reload()
    page.wait_for_selector("body.ready")
    for view in page, browse(folder / "index.html", link):
        assert title(view).startswith(f"On {DATASETS[3]},")
        assert drawn_algorithms(view) == set(NAMES[1:3])
        assert view.locator("#figures .numbers table:visible").count() == 4
    for _ in range(5):  # the numbers, two ticks, "None" and the tab
        page.go_back()
    assert title(page) == first and drawn_algorithms(page) == set(NAMES)


def test_an_inner_tab_stays_when_an_outer_one_changes(page):
    ranking = page.locator("#ranking")
    ranking.get_by_role("button", name="large maps").click()
    ranking.get_by_role("button", name="Test error").click()
    pressed = ranking.locator("[aria-pressed=true]:visible").all_inner_texts()
    assert pressed == ["Test error", "large maps"]


def test_chosen_algorithms_get_one_set_of_axes_that_fits_them(page):
    page.get_by_role("button", name="Map size").click()
    ticks = page.locator("#figures .panels svg:visible").last.locator("text")
    before = ticks.all_text_contents()
    choose(page, [NAMES[0]])
    assert drawn_algorithms(page) == {NAMES[0]} and ticks.all_text_contents() != before
    assert page.locator("#problems tbody th").all_inner_texts() == [NAMES[0]]
    assert page.locator("#ranking tbody th:visible").all_inner_texts() == [NAMES[0]]
    assert "1 of 5 algorithms are shown" in page.inner_text("#figures .legend:visible")


def test_one_problems_medians_and_intervals_are_on_the_page(page, results):
    page.select_option("#problem", "a/b, map size 6, dimensionality 2")
    errors = results.runs["train_error"].sel(dataset="a/b", map_size=6, algorithm="plain")
    cell = page.locator("#problems tbody td").first.inner_text()
    expected = [float(errors.median()), float(errors.min()), float(errors.max())]
    assert list(map(float, re.findall(r"[\d.]+", cell))) == pytest.approx(expected, rel=1e-3)


def test_a_claim_leads_to_its_figure_and_to_its_algorithms(folder, browse, page):
    assert not page.get_by_text("What could decide it").is_visible()
    page.locator("#claim-1 summary").get_by_role("link", name="figure").click()
    for view in page, browse(folder / "index.html", "#claim-1"):
        assert view.locator("#figure-claim-1 .panels svg").is_visible()
        assert view.get_by_text("What could decide it: Or [not](x).").is_visible()
    page.get_by_role("link", name="for the algorithms of this claim").click()
    assert drawn_algorithms(page) == set(NAMES[:2])


def test_a_phone_shows_legible_figures_and_needs_no_sideways_scrolling(folder, browse):
    page = browse(folder / "index.html", "#claim-1", width=360)
    page.add_style_tag(content=".behind { display: block }")
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
    size = "t => parseFloat(getComputedStyle(t).fontSize) * t.ownerSVGElement.getScreenCTM().a"
    sizes = f"all => Math.min(...all.map({size}))"
    assert page.locator(":is(#figures, #ranking, #claims) .panels text").evaluate_all(sizes) >= 11
    assert page.locator("#maps .panels text").evaluate_all(sizes) >= 7


def test_a_print_holds_every_tab_and_claim(page):
    page.emulate_media(media="print")
    assert page.locator("figure:visible").count() == page.locator("figure").count() > 15
    assert page.get_by_text("What could decide it").is_visible()
    assert page.get_by_text("digest of the results").is_visible()
    assert page.get_by_text("Zhaowei Ren").is_visible()


def test_names_stay_text_in_the_page(page):
    assert page.locator("img, i").count() == 0
    assert set(page.locator("#chooser label").all_text_contents()) == set(NAMES)
    assert set(NAMES) <= set(page.locator("#ranking svg text").all_text_contents())


def test_names_stay_text_in_the_readme(folder):
    markdown = (
        MarkdownIt("commonmark").enable("table").parse((folder / "README.md").read_text("utf-8"))
    )
    inline = [child for token in markdown for child in token.children or ()]
    assert not {"html_inline", "em_open"} & {token.type for token in inline}
    assert {*NAMES, CLAIM["says"]} <= {token.content for token in inline}
    targets = {token.attrs.get("href") or token.attrs.get("src") for token in inline}
    files = {target.partition("#")[0] for target in targets - {None, "manifest.json", "study.yaml"}}
    assert [name for name in files if not (folder / name).exists()] == []
    assert {f"figures/{path.name}" for path in folder.glob("figures/*")} <= files


def test_the_page_links_every_file(folder):
    page = (folder / "index.html").read_text("utf-8")
    links = set(re.findall(r'href="((?:figures|tables)/[^"]+)"', page))
    assert links == {path.relative_to(folder).as_posix() for path in folder.glob("*/*")}
    for path in folder.glob("figures/*.svg"):
        assert ElementTree.parse(path).getroot().get("aria-label")


def test_the_same_results_give_the_same_bytes_whatever_the_users_style_and_cores(render):
    def contents(cores):
        axes = {"dataset": ["x"], "map_size": [4], "dimensionality": [2]}
        folder = render(invented_results(axes, ["only"], 1), cores)
        return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*.*")}

    first = contents(1)
    with matplotlib.rc_context({"font.size": 30, "text.usetex": True, "savefig.bbox": "tight"}):
        assert contents(2) == first
