"""The HTML report, in headless Chromium."""

import shutil
from pathlib import Path

import pytest
from harness import HOSTILE, PROGRAMS, PYTHON, ROOT, WITH_CUDA, bare, build, report
from playwright.sync_api import sync_playwright

HTML = {"GPULEAK_HTML": "report.html"}
BARS = "Chart.getChart('flame').data.datasets[0].data.map(bar => [bar.node.label, bar.node.bytes])"


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"))


@pytest.fixture
def show(browser):
    page = browser.new_page(viewport={"width": 1200, "height": 900})
    mishaps = []
    page.on("pageerror", lambda error: mishaps.append(error))
    page.on("console", lambda message: mishaps.append(message.text))
    page.on("dialog", lambda dialog: (mishaps.append(dialog.message), dialog.dismiss()))
    page.on(
        "request", lambda request: request.url.startswith("file:") or mishaps.append(request.url)
    )

    def load():
        page.goto(Path("report.html").resolve().as_uri())
        page.screenshot(path="report.png")
        return page

    yield load
    page.close()
    assert not mishaps


def test_reserved_against_used_and_the_peak(show):
    bare(build("public_api.c", *WITH_CUDA), "pool_in_full_use", **HTML)
    page = show()
    *used, reserved = page.evaluate("Chart.getChart('timeline').data.datasets.map(set => set.data)")
    assert len(used) == 1
    assert 0 == used[0][-1] < used[0][5] < used[0][-2] < reserved[-2] < reserved[-1] == 100 * 4096
    assert page.evaluate(BARS)[0] == ["at the peak", 100 * 4000]


def test_the_peak_has_what_was_alive_at_that_moment(show):
    bare(build("growth.c", *WITH_CUDA), "steady_second_model", 100, **HTML)
    sites = report(shutil.copy("report.json", "saved.json"), "--html=report.html").report[
        "profile"
    ]["sites"]
    assert sorted(site["peak_bytes"] for site in sites if site["peak_bytes"])[0] == 4096
    assert (
        max(page_levels := show().evaluate("summary.profile.reserved"))
        <= 200 * 1024 + 4096
        < 2 * max(page_levels)
    )
    assert show().evaluate(BARS)[0] == ["at the peak", 200 * 1024 + 4096]


def test_ten_thousand_sites(show):
    bare(
        PYTHON,
        PROGRAMS / "job.py",
        *(f"site_{n}_={1 + n // 9999 * 10**6}" for n in range(10000)),
        **HTML,
    )
    page = show()
    assert page.inner_text("#count") == "10,001 of 10,001"
    assert ["9,999 smaller frames", 9999] in page.evaluate(BARS)

    box = page.locator("#flame").bounding_box()
    page.mouse.click(box["x"] + 300, box["y"] + 50)
    page.wait_for_function(f"() => {BARS}[0][0].startsWith('site_9999_')")

    page.fill("#search", "SITE_1234_")
    assert page.locator("details").count() == 1
    assert "cuMemAlloc_v2(" in page.inner_text("mark")


def test_users_text_stays_text(show):
    bare(PYTHON, PROGRAMS / "job.py", HOSTILE + b"=5", **HTML)
    page = show()
    assert "</script><script>alert(1)" in page.inner_text("#list")
    assert page.locator("script").count() == 4


def test_a_report_without_a_profile_and_a_clean_one(show):
    report(ROOT / "tests/stored/schema-1.json", "--html=report.html")
    assert (show().inner_text("#verdict"), show().is_visible("#time")) == ("FAIL", False)
    bare(build("growth.c", *WITH_CUDA), "steady_temporaries", 100, **HTML)
    assert (show().inner_text("#verdict"), show().is_visible("#time")) == ("PASS", True)
