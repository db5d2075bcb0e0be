"""The report in headless Chromium, which opens only the files that these tests write."""

import os
import re
import shutil
from contextlib import contextmanager

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect, sync_playwright
from sales import MONTHS, monthly, panel

import yoin

BROWSER = os.environ.get("YOIN_TEST_BROWSER") or shutil.which("chromium") or shutil.which("chromium-browser")
pytestmark = pytest.mark.skipif(not BROWSER, reason="Chromium is not installed")

SCRIPT = "<script>alert(1)</script>"
NAMES = ["north", "south", SCRIPT, "</script><img src=x onerror=alert(2)><!--"]
INPUT, RIVAL = '<a href="x">%{y}</a>&amp;', "<b>rival</b>"
ROWS = "#series tbody tr"
expect.set_options(timeout=30_000)


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=BROWSER)


@contextmanager
def opened(browser, path, width=1366, **options):
    """When the block ends, the page has asked for nothing, complained of nothing, and opened no dialog."""
    page, events = browser.new_page(viewport={"width": width, "height": 800}, offline=True, **options), []
    page.on("request", lambda request: events.append(request.url))
    page.on("console", lambda message: events.append(message.text))
    page.on("pageerror", lambda error: events.append(str(error)))
    page.on("dialog", lambda dialog: events.append(dialog.message) or dialog.dismiss())
    page.goto(path.as_uri())
    expect(page.locator("#chosen-name")).not_to_be_empty()
    yield page
    page.close()
    assert events == [path.as_uri()]


@pytest.fixture(scope="module")
def shops(tmp_path_factory):
    """A report with markup in every place that takes a user's words, and the forecast that it shows."""
    table = panel(NAMES)
    table[INPUT] = (np.random.default_rng(0).random(len(table)) < 0.3).astype(int)
    table["sales"] = (table["sales"] * (1 + table[INPUT])).where(table["date"] < MONTHS[56])
    rival = table.loc[table["date"].isin(MONTHS[52:56]), ["shop", "date"]].assign(**{RIVAL: 300.0})
    table = pd.concat([table, table[:2].assign(shop=f"{SCRIPT} new", sales=np.inf)]).assign(**{f"{SCRIPT} unused": "x"})
    model = yoin.Forecaster(totals=True)
    evaluation = yoin.evaluate(model, table, id="shop", target="sales", inputs=INPUT, compare=rival)
    path = tmp_path_factory.mktemp("report") / "shops.html"
    yoin.report.write(evaluation, path, title=f"</title>{SCRIPT}")
    return path, evaluation.results().table().set_index("series")


def names(page):
    return page.locator(f"{ROWS} button").all_inner_texts()


def hover(page, chart, share):
    """The label at that share of the chart's width."""
    area = page.locator(f"#{chart} .nsewdrag").first
    box = area.bounding_box()
    area.hover(position={"x": share * box["width"], "y": box["height"] / 2}, force=True)
    return page.locator(f"#{chart} .hoverlayer")


def test_search_sorting_and_selection(browser, shops):
    path, forecast = shops
    with opened(browser, path) as page:
        assert names(page)[0] == f"{SCRIPT} new"
        expect(page.locator("#chosen-message")).to_contain_text("not a finite number")
        page.get_by_role("button", name="Forecast", exact=True).click()
        assert names(page) == ["*", *NAMES[::-1], f"{SCRIPT} new"]
        page.locator("#search").fill("TH")
        assert names(page) == ["south", "north"]

        page.locator(ROWS).last.click()
        expect(page.locator("#chosen-name")).to_have_text("north")
        shown = page.evaluate("document.getElementById('forecast-chart').data.find(line => line.name == 'Forecast').y")
        assert shown == pytest.approx(forecast["forecast"]["north"].tolist(), abs=0.1)
        expect(hover(page, "forecast-chart", 0.995)).to_contain_text(f"Forecast : {shown[-1]:g}")
        page.get_by_role("button", name="Show the total").click()
        expect(page.locator("#chosen-name")).to_have_text("*")
        page.locator("#search").fill("nowhere")
        expect(page.locator("#found")).to_have_text("No series matches.")


def test_a_users_words_stay_text(browser, shops):
    with opened(browser, shops[0]) as page:
        assert page.title() == f"Forecast: </title>{SCRIPT}"
        expect(page.locator("#notes")).to_contain_text(f"{SCRIPT} unused")
        expect(page.locator("#scores")).to_contain_text(RIVAL)
        for name in NAMES[2:]:
            page.get_by_role("button", name=name, exact=True).click()
            expect(page.locator("#chosen-name")).to_have_text(name)
        expect(page.locator("#components-chart")).to_contain_text(INPUT)
        expect(hover(page, "components-chart", 0.5)).to_contain_text(INPUT)
        expect(hover(page, "errors-chart", 0.35)).to_contain_text(RIVAL)
        assert page.locator("script").count() == 3
        assert page.locator("img, b, svg a").count() == 0


def test_a_phone_needs_no_sideways_scrolling_and_goes_to_the_chosen_series(browser, shops):
    with opened(browser, shops[0], width=360) as page:
        page.get_by_role("button", name="south", exact=True).click()
        expect(page.locator("#forecast-chart")).to_be_in_viewport()
        assert page.evaluate("document.documentElement.scrollWidth") == 360


def test_one_series_with_gaps_and_no_dates(browser, tmp_path):
    values = monthly(150).to_numpy(copy=True)
    values[[100, 140]] = np.nan
    yoin.report.write(yoin.Forecaster(horizon=1).fit(values).results(), tmp_path / "one.html")
    with opened(browser, tmp_path / "one.html") as page:
        expect(page.locator("#series")).to_be_hidden()
        expect(page.locator("#chosen-notes")).to_contain_text("Filled 2")
        page.get_by_role("button", name="Longer").first.click()
        assert page.evaluate("document.getElementById('lead-chart').data[0].x") == list(range(1, 151))


@pytest.fixture(scope="module")
def parts(tmp_path_factory):
    """A report on more series than the table shows at first, and the model behind it."""
    names = ["Café", *(f"part {number}" for number in range(130))]
    counts = np.random.default_rng(0).poisson(np.linspace(5, 900, 131) * np.geomspace(1, 20, 48)[:, None])
    table = pd.DataFrame(counts, MONTHS[:48], names).melt(var_name="item", value_name="units", ignore_index=False)
    table = table[(table["item"] != "part 7") | (table.index < MONTHS[20])].reset_index()
    model, path = yoin.Forecaster(reservoir=False).fit(table, id="item"), tmp_path_factory.mktemp("report") / "p.html"
    yoin.report.write(model.results(by="Q"), path)
    return path, model, table


def numbers(texts):
    return [float(number.replace(",", "")) for text in texts for number in re.findall(r"[-+]?\d[\d,]*\.?\d*", text)]


def test_every_number_is_that_of_the_same_runs_tables(browser, parts):
    path, model, table = parts
    own = {
        "steps": model.forecast(),
        "running": model.forecast(cumulative=True),
        "periods": model.forecast(by="Q"),
        "tests": model.backtest_,
    }
    steps, running, periods, tests = (rows[rows["series"] == "part 50"] for rows in own.values())
    errors = tests[["q0.5", "naive", "seasonal_naive"]].sub(tests["actual"], axis=0).abs().mean()
    expected, size = steps["forecast"].sum(), tests["actual"].mean()
    change = 100 * (expected / table.query("item == 'part 50'")["units"][-12:].sum() - 1)
    shares = [100 * errors["q0.5"] / size, 100 * abs(1 - errors["q0.5"] / errors[1:].min())]
    bias = 100 * (tests["forecast"].mean() / size - 1)
    held = 100 * model.results().series[51].summary()["backtest"]["coverage"]["90"]
    with opened(browser, path) as page:
        page.locator("#search").fill("part 50")
        page.locator(ROWS).click()
        cells = numbers(page.locator(f"{ROWS} td").all_inner_texts()[1:])
        assert cells == pytest.approx([expected, change, errors["q0.5"], shares[0]], rel=1e-3, abs=0.51)
        tiles = numbers(page.locator("#tiles div:not(:has-text('At stake')) dd").all_inner_texts())
        low, high = running[["lower", "upper"]].iloc[-1]
        assert tiles == pytest.approx(
            [expected, 90, low, high, change, errors["q0.5"], *shares, bias, held], 1e-3, 0.51
        )
        for name, rows in (("numbers", steps), ("periods", periods)):
            shown = numbers(page.locator(f"#{name} td + td").all_text_contents())
            assert shown == pytest.approx(rows[["forecast", "lower", "upper"]].to_numpy().ravel(), abs=0.51)
        by_step = (tests["q0.5"] - tests["actual"]).abs().groupby(tests["step"]).mean()
        assert page.evaluate("document.getElementById('errors-chart').data[0].y") == pytest.approx(by_step, abs=0.51)
        total = own["steps"].query("series != 'part 7'")["forecast"].sum()
        assert 1e6 * numbers([page.locator("h1").inner_text()])[0] == pytest.approx(total, rel=0.005)


def test_a_series_that_ended_is_shown_as_ended_and_accents_do_not_hide_a_name(browser, parts):
    with opened(browser, parts[0]) as page:
        page.locator("#search").fill("cafe")
        assert names(page) == ["Café"]
        page.locator("#search").fill("ended")
        page.locator(ROWS).click()
        expect(page.locator("#tiles")).to_contain_text("EndedAugust 2011")
        expect(page.locator("#tiles")).not_to_contain_text("Next")


def test_hovering_at_the_last_row_gives_that_row_and_a_zoom_fits_the_scale(browser, parts):
    with opened(browser, parts[0]) as page:
        axis = "document.getElementById('forecast-chart')._fullLayout"
        expect(page.locator("#forecast-part .hint")).to_contain_text("double-click")
        share = page.evaluate(f"{axis}.xaxis.d2p('2013-12-01') / {axis}.xaxis._length")
        label = hover(page, "forecast-chart", share)
        expect(label).to_contain_text("1 Dec 2013History")
        expect(label).not_to_contain_text("range")

        top, box = page.evaluate(f"{axis}.yaxis.range[1]"), page.locator("#forecast-chart .nsewdrag").bounding_box()
        page.mouse.move(box["x"] + 40, box["y"] + 50)
        page.mouse.down()
        page.mouse.move(box["x"] + 160, box["y"] + 50, steps=4)
        page.mouse.up()
        page.wait_for_function(f"() => {axis}.yaxis.range[1] < {top / 3}")
        page.evaluate("Plotly.relayout('forecast-chart', {'xaxis.autorange': true})")  # as a double click does
        page.wait_for_function(f"() => {axis}.yaxis.range[1] > {top / 2}")


def test_the_keyboard_reaches_the_charts_in_one_step_from_the_table(browser, parts):
    with opened(browser, parts[0]) as page:
        page.locator(f"{ROWS} button").first.focus()
        page.keyboard.press("ArrowDown")
        expect(page.locator("#chosen-name")).to_have_text(names(page)[1])
        for _ in ("to Show more", "to the charts"):
            page.keyboard.press("Tab")
        expect(page.locator("#chosen")).to_be_focused()


def test_print_has_every_row_and_whole_charts_on_white_whatever_the_screen(browser, parts):
    with opened(browser, parts[0], color_scheme="dark") as page:
        paper = "document.getElementById('lead-chart').layout.paper_bgcolor"
        assert page.evaluate(paper) != "#fff"
        page.evaluate(
            f"addEventListener('beforeprint', () => (window.printed = document.querySelectorAll('{ROWS}').length))"
        )
        page.pdf(format="A4")
        assert page.evaluate("window.printed") == 132
        expect(page.locator(ROWS)).to_have_count(100)

        page.set_viewport_size({"width": 703, "height": 1000})  # A4, within its margins
        page.emulate_media(media="print")
        expect(page.locator(ROWS)).to_have_count(132)
        expect(page.locator("#found")).to_contain_text("132 listed")
        expect(page.locator("#numbers td").last).to_be_visible()
        assert page.evaluate(paper) == "#fff"
        assert (
            page.locator(".main-svg, table").evaluate_all(
                "all => Math.max(...all.map(each => each.getBoundingClientRect().right))"
            )
            <= 703
        )
        assert page.locator("#series .scrolls").evaluate("box => box.scrollHeight == box.clientHeight")


def test_five_thousand_series_can_be_mailed_and_each_has_its_charts(browser, tmp_path):
    random = np.random.default_rng(0)
    values = random.poisson(random.lognormal(5, 1, 5000) * monthly(30).to_numpy()[:, None] / 100)
    frame = pd.DataFrame(values, MONTHS[:30]).add_prefix("item ")
    yoin.report.write(
        yoin.Forecaster(reservoir=False).fit(frame.melt(ignore_index=False).reset_index(), id="variable").results(),
        tmp_path / "many.html",
    )
    assert (tmp_path / "many.html").stat().st_size < 25e6
    with opened(browser, tmp_path / "many.html") as page:
        assert page.evaluate("charts.length") == 5001
        assert page.evaluate("charts.filter((chart) => chart.parts.length).length") == 999
        assert page.locator(ROWS).count() == 100
        page.get_by_role("button", name="Show more").click()
        assert page.locator(ROWS).count() == 600
        page.locator("#search").fill("item 4999")
        page.locator(ROWS).click()
        assert page.evaluate("document.getElementById('forecast-chart').data[0].y") == values[:, -1].tolist()
