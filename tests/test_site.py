"""The built manual in headless Chromium, opened from its files."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from playwright.sync_api import expect, sync_playwright

ROOT = Path(__file__).resolve().parent.parent
BROWSER = os.environ.get("YOIN_TEST_BROWSER") or shutil.which("chromium") or shutil.which("chromium-browser")
pytestmark = pytest.mark.skipif(not BROWSER, reason="Chromium is not installed")
PHONE = {"width": 375, "height": 700}
expect.set_options(timeout=30_000)


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    folder = tmp_path_factory.mktemp("site")
    subprocess.run([sys.executable, "-m", "mkdocs", "build", "-q", "-d", folder], cwd=ROOT, check=True)
    return folder


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=BROWSER)


def opened(browser, path, **options):
    page = browser.new_page(offline=True, **options)
    page.goto(path.as_uri())
    return page


def test_the_search_finds_the_page_that_answers(site, browser):
    page = opened(browser, site / "index.html")
    answers = {
        "--holidays": "calendar",
        "Excel": "files",
        "update a saved model": "daily-job",
        "Leabra": "two-phase",
        "missing values": "files",
        "MASE": "evaluating",
    }
    for query, answer in answers.items():
        page.fill(".md-search__input", query)
        page.press(".md-search__input", "End")  # the theme searches when a key is released
        first = page.locator(".md-search-result__item:first-child")
        expect(first.locator(f"a[href*='{site.name}/{answer}.html']").first).to_be_attached()


def test_the_reference_describes_each_parameter_attribute_and_result(site):
    reference = "".join(path.read_text(encoding="utf-8") for path in (site / "api").glob("*.html"))
    entries = re.findall(r'<li class="doc-section-item.*?doc-md-description">(.*?)</div>', reference, re.DOTALL)
    assert len(entries) > 500
    assert all(description.strip() for description in entries)


def test_the_copy_button_leaves_out_the_prompts(site, browser):
    page = opened(browser, site / "api" / "forecasting.html")
    page.evaluate("addEventListener('copy', event => window.copied = event.target.value)")
    page.locator(".highlight", has_text=">>> import yoin").first.locator("button").click()
    copied = page.evaluate("copied")
    assert "import yoin" in copied
    assert ">>>" not in copied


def test_on_a_phone_no_equation_is_out_of_reach_and_dark_mode_is_followed(site, browser):
    for name in ("force.html", "commands.html"):
        page = opened(browser, site / name, viewport=PHONE, color_scheme="dark")
        expect(page.locator("body")).to_have_attribute("data-md-color-scheme", "slate")
        assert page.evaluate("document.documentElement.scrollWidth") <= PHONE["width"]
        assert page.locator(".equation math").evaluate_all("all => all.every(m => m.getBoundingClientRect().left >= 0)")
        assert page.locator("article code").evaluate_all("all => all.every(code => code.getClientRects().length <= 1)")
        page.close()


def test_on_a_phone_no_equation_scrolls_sideways(site, browser):
    page = browser.new_page(offline=True, viewport=PHONE)
    for path in site.rglob("*.html"):
        if 'class="equation"' in path.read_text(encoding="utf-8"):
            page.goto(path.as_uri())
            too_wide = "all => all.filter(box => box.scrollWidth > box.clientWidth).map(box => box.textContent)"
            assert not page.locator(".equation").evaluate_all(too_wide)
