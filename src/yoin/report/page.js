// The table and the charts. A user's words enter the page only as textContent, and a chart only through `plain`.
"use strict";

const { settings, rows, charts, axes } = JSON.parse(document.getElementById("data").textContent);
const ORANGE = "#e08214", GREY = "#8a919b", RED = "#c2415a";
const OTHERS = ["#2a9d6f", "#8e5bb5", RED, "#1b9aaa"];
const ROWS_AT_ONCE = 100;
const PRINTED_WIDTH = 690; // pixels, which fit within the margins of A4 and of US Letter
const lead = rows.find((row) => row.chart === 0);
const first = rows.length > 1 && !rows[0].ended ? rows[0] : lead;
const state = { chosen: first, sort: null, shown: ROWS_AT_ONCE, allHistory: false, isPrinted: false };
const colour = (name) => getComputedStyle(document.documentElement).getPropertyValue(`--${name}`);
const byId = (id) => document.getElementById(id);

function element(tag, content = [], properties = {}) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...[content].flat());
  return made;
}

// Numbers

const localised = (value, options) => value.toLocaleString("en-US", options);

function amount(value) {
  if (value === undefined) return "–";
  const size = Math.abs(value);
  if (size >= 1e15 || (size > 0 && size < 1e-6)) return value.toPrecision(3);
  if (size >= 1e7) return localised(value, { notation: "compact", maximumSignificantDigits: 4 });
  return localised(value, size >= 1000 ? { maximumFractionDigits: 0 } : { maximumSignificantDigits: size < 10 ? 3 : 4 });
}

function percent(value, signDisplay = "auto") {
  if (value === undefined) return "–";
  return localised(value, { style: "percent", signDisplay, maximumFractionDigits: Math.abs(value) < 0.1 ? 1 : 0 });
}

const signed = (value) => percent(value, "exceptZero");

// The table

const COLUMNS = [
  { key: "name", label: "Series", hint: "Sort by name" },
  { key: "expected", label: "Forecast", hint: `${lead.isSum ? "Sum" : "Average"} over the horizon`, spell: amount },
  { key: "change", label: "Change", hint: `From ${settings.basis}`, spell: signed, minor: true },
  { key: "error", label: "Error", hint: "In a typical period of the tests", spell: amount, minor: true },
  { key: "errorShare", label: "Error %", hint: "As a share of the real values", spell: percent },
  { key: "winner", label: "Won by", hint: "The lower error: MAE, or RMSE where many values are zero", spell: (name) => name ?? "–" },
].filter(({ key }) => rows.some((row) => key in row));
const collator = new Intl.Collator(undefined, { numeric: true });
const isWords = (key) => ["name", "winner"].includes(key);
const folded = (text) => text.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase(); // so that cafe finds Café
const labelsOf = (row) => [...(row.isTotal ? ["total"] : []), ...row.flags, ...("unadjusted" in row ? ["adjusted"] : [])];
const searched = rows.map((row) => folded([row.name, ...labelsOf(row)].join(" ")));

function matchingRows() {
  const words = folded(byId("search").value).split(/\s+/);
  const found = rows.filter((_, place) => words.every((word) => searched[place].includes(word)));
  if (!state.sort) return found;
  const { key, direction } = state.sort;
  const compare = isWords(key) ? collator.compare : (one, other) => one - other;
  const known = found.filter((row) => key in row).sort((one, other) => direction * compare(one[key], other[key]));
  return known.concat(found.filter((row) => !(key in row)));
}

// A column sorts one way, then the other, and then gives way to the first order.
function sortBy(key) {
  const usual = isWords(key) ? 1 : -1;
  if (state.sort?.key !== key) state.sort = { key, direction: usual };
  else state.sort = state.sort.direction === usual ? { key, direction: -usual } : null;
  document.querySelectorAll("#series th").forEach((heading, place) => {
    const isSorted = state.sort?.key === COLUMNS[place].key;
    heading.ariaSort = isSorted ? (state.sort.direction > 0 ? "ascending" : "descending") : null;
  });
  showTable();
}

function flagsOf(row) {
  return labelsOf(row).map((label) => element("span", label, { className: `flag ${label.includes(" ") ? "" : label}` }));
}

function tableRow(row) {
  const name = element("td", [element("button", row.name, { type: "button", tabIndex: -1 }), ...flagsOf(row)]);
  const cells = COLUMNS.slice(1).map(({ key, spell, minor }) =>
    element("td", spell(row[key]), { className: minor ? "minor" : key }));
  return element("tr", [name, ...cells], { row, onclick: () => choose(row) });
}

// The table is one stop for the Tab key: the chosen row, or else the first.
function markChosen() {
  const lines = [...document.querySelectorAll("#series tbody tr")];
  const stop = lines.find((each) => each.row === state.chosen) ?? lines[0];
  for (const each of lines) {
    each.ariaCurrent = each.row === state.chosen;
    each.querySelector("button").tabIndex = each === stop ? 0 : -1;
  }
}

function moveWithKeys(event) {
  const from = event.target.closest("tr");
  const to = { ArrowDown: from.nextElementSibling, ArrowUp: from.previousElementSibling }[event.key];
  if (!to) return;
  event.preventDefault();
  to.querySelector("button").focus();
  state.chosen = to.row;
  markChosen();
  showChosen();
}

function showTable(shown = ROWS_AT_ONCE) {
  const found = matchingRows(), body = document.createElement("tbody");
  state.shown = shown;
  for (const row of state.isPrinted ? found : found.slice(0, shown)) body.append(tableRow(row));
  body.onkeydown = moveWithKeys;
  document.querySelector("#series tbody").replaceWith(body);
  markChosen();
  if (shown === ROWS_AT_ONCE) document.querySelector("#series .scrolls").scrollTop = 0;
  byId("more").hidden = found.length <= shown;
  const order = state.sort ? "" : " Flagged ones come first, by what is at stake, and then the largest errors.";
  byId("found").textContent = found.length ? `${localised(found.length)} listed.${order}` : "No series matches.";
}

// The charts

// Plotly reads a few HTML tags in its labels.
const plain = (text) => text.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");

function unpacked(row) {
  const chart = charts[row.chart];
  if (!chart) return null;
  const scaled = (values) => values.map((value) => (value === null ? null : value / 10 ** chart.decimals));
  const count = chart.history.length, horizon = chart.forecast[0].length;
  const steps = Math.max(horizon, chart.errors[0].length);
  return {
    ...chart,
    count,
    horizon,
    first: state.allHistory ? 0 : Math.max(0, count - Math.max(3 * steps, 48)),
    times: axes[chart.axis].slice(-count - horizon),
    history: scaled(chart.history),
    forecast: chart.forecast.map(scaled),
    tests: chart.tests.map(([origin, values]) => [origin, scaled(values)]),
    periods: chart.periods && [chart.periods[0], chart.periods[1].map(scaled)],
    unadjusted: chart.unadjusted && scaled(chart.unadjusted),
    errors: chart.errors.map(scaled),
    parts: chart.parts.map(([name, values]) => [name, scaled(values)]),
    format: chart.decimals < 0 || chart.decimals > 12 ? ".6~g" : `,.${chart.decimals}~f`,
  };
}

function line(name, x, y, color, extra = {}) {
  const mode = y.filter((value) => value !== null).length < 3 ? "lines+markers" : "lines";
  return { type: "scatter", mode, name: plain(name), x, y, marker: { color }, ...extra, line: { color, width: 1.6, ...extra.line } };
}

// Plotly's label takes each line's nearest point, which may be another time's. So one unseen line speaks for them all.
function labels(data, from, ys, textsAt) {
  const style = { mode: "markers", marker: { opacity: 0 }, showlegend: false, hovertemplate: "%{text}<extra></extra>" };
  const text = ys.map((_, place) => textsAt(from + place).filter(Boolean).join("<br>"));
  return line("", data.times.slice(from, from + ys.length), ys, GREY, { ...style, text });
}

const spelled = (data, value) => localised(value, { maximumFractionDigits: Math.min(Math.max(data.decimals, 0), 20) });
const labelled = (data, name, value) => (value ?? null) !== null && `${name} : ${spelled(data, value)}`;
const unlabelled = (trace) => ({ ...trace, hoverinfo: "skip" });
const ticks = () => ({ ticks: "outside", ticklen: 5, tickcolor: colour("card"), zerolinecolor: colour("edge"), automargin: true });

function yAxis(data) {
  const numbers = { hoverformat: data.format, separatethousands: true, exponentformat: "B" };
  return { ...ticks(), ...numbers, gridcolor: colour("line"), fixedrange: true };
}

function xAxis(data) {
  const axis = { ...ticks(), showgrid: false, zeroline: false, spikethickness: -2, spikecolor: GREY };
  if (typeof data.times[0] !== "string") return { ...axis, type: "linear", hoverformat: "~f" };
  return { ...axis, type: "date", hoverformat: data.times[0].includes("T") ? "%a %-d %b %Y, %H:%M" : "%-d %b %Y" };
}

// After a zoom in time, each scale fits the values that are still in view.
function fitScales(chart, change) {
  if (!Object.keys(change).some((key) => key.startsWith("xaxis."))) return;
  const moment = (time) => (typeof time === "string" ? Date.parse(`${`${time}T00:00`.replace(" ", "T").slice(0, 16)}Z`) : time);
  const [start, end] = chart.layout.xaxis.range.map(moment), update = {};
  for (const axis of new Set(chart.data.map((trace) => trace.yaxis ?? "y"))) {
    const values = chart.data.filter((trace) => (trace.yaxis ?? "y") === axis).flatMap((trace) =>
      trace.y.filter((value, place) => value !== null && moment(trace.x[place]) >= start && moment(trace.x[place]) <= end));
    const low = Math.min(...values), high = Math.max(...values), room = 0.06 * (high - low), name = axis.replace("y", "yaxis");
    if (change["xaxis.autorange"] || !(high > low)) update[`${name}.autorange`] = true;
    else update[`${name}.range`] = [low - room, high + room];
  }
  Plotly.relayout(chart, update);
}

function draw(id, data, traces, { xaxis = {}, ...layout } = {}) {
  const chart = byId(id), isNew = !chart.data;
  const whole = {
    width: state.isPrinted ? PRINTED_WIDTH : undefined,
    height: state.isPrinted ? chart.clientHeight : undefined,
    margin: { l: 4, r: 8, t: 8, b: 4 },
    paper_bgcolor: colour("card"),
    plot_bgcolor: colour("card"),
    font: { family: getComputedStyle(document.body).fontFamily, size: 12, color: colour("soft") },
    hovermode: "x unified",
    hoverdistance: 60,
    hoverlabel: { namelength: -1, bordercolor: colour("edge"), font: { color: colour("ink") } },
    dragmode: matchMedia("(pointer: coarse)").matches ? false : "zoom", // a finger should scroll the page
    showlegend: true,
    legend: { orientation: "h", x: 0, y: 1, yanchor: "bottom", traceorder: "normal" },
    xaxis: { ...xAxis(data), ...xaxis },
    yaxis: yAxis(data),
    ...layout,
  };
  Plotly.react(chart, traces, whole, { displayModeBar: false, responsive: true, showTips: false, doubleClick: "autosize" });
  if (isNew) chart.on("plotly_relayout", (change) => fitScales(chart, change));
}

function historyLine(data, from) {
  return line("History", data.times.slice(from, data.count), data.history.slice(from), colour("ink"), { line: { width: 1.3 } });
}

function drawForecast(id, data) {
  if (!data.horizon) return drawTests(id, data, data.first);
  const future = data.times.slice(data.count), [point, ...ends] = data.forecast, blue = colour("blue");
  const traces = [historyLine(data, data.first)], levels = settings.levels.slice(0, ends.length / 2);
  levels.forEach((level, place) => {
    const edge = { mode: data.horizon > 1 ? "lines" : "markers", line: { width: 0 }, legendgroup: `${level}` };
    traces.push(
      line("", future, ends[2 * place], blue, { ...edge, showlegend: false }),
      line(`${level}% range`, future, ends[2 * place + 1], blue, { ...edge, fill: "tonexty", fillcolor: colour("band") }),
    );
  });
  if (data.unadjusted) traces.push(line("Before adjusting", future, data.unadjusted, GREY, { line: { dash: "dash" } }));
  const link = { mode: "lines", showlegend: false, line: { dash: "dot", width: 1.2 } };
  traces.push(
    line("", data.times.slice(data.count - 1, data.count + 1), [data.history.at(-1), point[0]], blue, link),
    line("Forecast", future, point, blue, { line: { width: 2.4 } }),
  );
  const outliers = data.outliers.filter((place) => place >= data.first);
  if (outliers.length) {
    const marks = { mode: "markers", marker: { color: RED, symbol: "x-thin-open", size: 8 } };
    traces.push(line("Set aside", outliers.map((place) => data.times[place]), outliers.map((place) => data.history[place]), RED, marks));
  }
  const textsAt = (place, step = place - data.count) => step < 0
    ? [labelled(data, "History", data.history[place]), outliers.includes(place) && "Set aside"]
    : [
      labelled(data, "Forecast", point[step]),
      ...levels.map((level, own) => `${labelled(data, `${level}% range`, ends[2 * own][step])} to ${spelled(data, ends[2 * own + 1][step])}`),
      labelled(data, "Before adjusting", data.unadjusted?.[step]),
    ];
  draw(id, data, [...traces.map(unlabelled), labels(data, data.first, [...data.history.slice(data.first), ...point], textsAt)]);
}

function drawTests(id, data, from) {
  const traces = [historyLine(data, from)], tested = [];
  for (const [origin, values] of data.tests.filter(([origin, values]) => origin + values.length > from)) {
    const start = Math.max(origin, from), own = values.slice(start - origin, data.count - origin);
    const marker = { color: ORANGE, size: own.map((_, step) => (start + step === origin ? 7 : 0)), opacity: 1, line: { width: 0 } };
    const style = { mode: "lines+markers", marker, legendgroup: "tests", showlegend: traces.length === 1 };
    traces.push(line("Test forecast", data.times.slice(start, start + own.length), own, ORANGE, style));
    own.forEach((value, step) => (tested[start + step] = value));
  }
  const textsAt = (place) => [labelled(data, "History", data.history[place]), labelled(data, "Test forecast", tested[place])];
  draw(id, data, [...traces.map(unlabelled), labels(data, from, data.history.slice(from), textsAt)]);
}

function drawErrors(data, period) {
  const steps = data.errors[0].map((_, step) => step + 1);
  const styles = [[ORANGE, "solid"], [GREY, "dot"], [GREY, "dash"]];
  const traces = data.errors.map((errors, place) => {
    const [color, dash] = styles[place] ?? [OTHERS[(place - styles.length) % OTHERS.length], "solid"];
    return line(settings.methods[place], steps, errors, color, { line: { dash, width: place ? 1.6 : 2.4 } });
  });
  const xaxis = { type: "linear", hoverformat: "d", title: { text: `${period}s ahead`, standoff: 4 }, dtick: Math.ceil(steps.length / 8) };
  draw("errors-chart", data, traces, { xaxis, yaxis: { ...yAxis(data), rangemode: "tozero" } });
}

function drawComponents(data) {
  const count = data.parts.length, traces = [];
  const layout = { showlegend: false, hoversubplots: "axis", annotations: [], xaxis: { anchor: count > 1 ? `y${count}` : "y" } };
  data.parts.forEach(([name, whole], place) => {
    const values = whole.slice(data.first - data.times.length), times = data.times.slice(-values.length);
    const split = values.length - data.horizon, suffix = place ? place + 1 : "", top = 1 - (place + 0.27) / count;
    const own = { yaxis: `y${suffix}`, line: { width: 1.3 } };
    traces.push(line(name, times, values, colour("ink"), own));
    traces.push(unlabelled(line(name, times.slice(split), values.slice(split), colour("blue"), { ...own, line: { width: 1.8 } })));
    layout[`yaxis${suffix}`] = { ...yAxis(data), domain: [1 - (place + 1) / count, top], nticks: 4 };
    const label = { text: plain(name), font: { color: colour("ink"), size: 13 }, showarrow: false };
    layout.annotations.push({ ...label, xref: "paper", yref: "paper", x: 0, y: top, xanchor: "left", yanchor: "bottom" });
  });
  byId("components-chart").style.height = `${40 + 105 * count}px`;
  draw("components-chart", data, traces, { ...layout, height: 40 + 105 * count });
}

// The chosen series

function tiles(row, data) {
  const horizon = data?.horizon > 1 ? `${data.horizon} ${row.period}s` : row.period, level = settings.levels.at(-1);
  const range = "low" in row ? `${level}% range: ${amount(row.low)} to ${amount(row.high)}` : "";
  const measure = `${row.byRmse ? "RMSE" : "MAE"} per ${row.period}`;
  return [
    ["ended", "Ended", row.ended, "the time of its last value"],
    ["expected", `${data ? `Next ${horizon}` : "Forecast"}, ${row.isSum ? "in all" : "on average"}`, amount(row.expected), range],
    ["unadjusted", "Before adjusting", amount(row.unadjusted), row.isSum ? "in all" : "on average"],
    ["change", "Change", signed(row.change), `from ${settings.basis}`],
    ["stake", "At stake", amount(row.stake), "what its flags could cost over the horizon"],
    ["error", `Typical error per ${row.period}`, amount(row.error), "errorShare" in row ? `${percent(row.errorShare)} of the real values` : ""],
    ["gain", row.gain < 0 ? "A simple rule's error" : "Beside a simple rule", row.gain ? `${percent(Math.abs(row.gain))} lower` : "level", `by ${measure}`],
    ["winner", "The comparison was won by", row.winner, `by ${row.byRmse ? "RMSE" : "MAE"}`],
    ["bias", "Bias", signed(row.bias), `the tests ran ${row.bias > 0 ? "high" : "low"} on average`],
    ["coverage", `Within the ${level}% range`, percent(row.coverage), "of the real values"],
  ].filter(([key]) => key in row).map(([, label, value, remark]) =>
    element("div", [element("dt", label), element("dd", value), element("dd", remark)]));
}

// `columns` are the forecast, any intervals' ends, and any forecast from before an adjustment.
function showNumbers(id, data, times, columns, point, before) {
  const ends = settings.levels.flatMap((level) => [`Low, ${level}%`, `High, ${level}%`]);
  const headings = ["Time", point, ...ends].slice(0, 1 + columns.length).concat(before ? ["Before adjusting"] : []);
  const digits = Math.min(Math.max(data.decimals, 0), 20), fixed = { minimumFractionDigits: digits, maximumFractionDigits: digits };
  const lines = times.map((time, step) =>
    [`${time}`.replace("T", " "), ...[...columns, ...(before ? [before] : [])].map((values) => localised(values[step], fixed))]);
  const asRow = (tag) => (cells) => element("tr", cells.map((cell) => element(tag, cell)));
  byId(id).replaceChildren(element("thead", asRow("th")(headings)), element("tbody", lines.map(asRow("td"))));
}

const showList = (id, lines) => byId(id).replaceChildren(...lines.map((text) => element("li", text)));

function showChosen() {
  const row = state.chosen, data = unpacked(row);
  const point = settings.point === "median" && !row.isTotal ? "Median" : "Forecast";
  byId("chosen-name").textContent = row.name;
  byId("chosen-flags").replaceChildren(...flagsOf(row));
  byId("chosen-message").textContent =
    row.cause ?? (data ? "" : "Its charts were left out, to keep this file small. Make a report of fewer series to see them.");
  byId("no-components").hidden = !data?.horizon || data.parts.length > 0 || row.isTotal;
  byId("tiles").replaceChildren(...tiles(row, data));
  const parts = {
    forecast: [data && rows.length > 1 && (data.horizon || !data.tests.length), () => drawForecast("forecast-chart", data)],
    numbers: [data?.horizon, () => showNumbers("numbers", data, data.times.slice(data.count), data.forecast, point, data.unadjusted)],
    periods: [data?.periods, () => showNumbers("periods", data, ...data.periods, "Forecast")],
    tests: [data?.tests.length, () => drawTests("tests-chart", data, state.allHistory ? 0 : Math.max(0, data.tests[0][0] - data.errors[0].length))],
    errors: ["error" in row && data?.errors[0].length > 1, () => drawErrors(data, row.period)],
    components: [data?.parts.length, () => drawComponents(data)],
    effects: [data?.effects?.length, () => showList("chosen-effects", data.effects)],
    notes: [data?.notes.length, () => showList("chosen-notes", data.notes)],
  };
  for (const [name, [isShown, show]] of Object.entries(parts)) {
    byId(`${name}-part`).hidden = !isShown;
    if (isShown) show();
  }
}

function choose(row) {
  state.chosen = row;
  markChosen();
  showChosen();
  const { top } = byId("chosen").getBoundingClientRect();
  if (top > innerHeight / 2 && byId("series").offsetLeft === byId("chosen").offsetLeft) byId("chosen").scrollIntoView();
  if (top < 0) byId("chosen").scrollIntoView();
}

function showHistory(allHistory) {
  state.allHistory = allHistory;
  document.querySelectorAll(".span button").forEach((button) => (button.ariaPressed = button.allHistory === allHistory));
  drawForecast("lead-chart", unpacked(lead));
  setTimeout(showChosen); // so that the top of the page is painted first
}

function showAgain() {
  showTable(state.shown);
  drawForecast("lead-chart", unpacked(lead));
  showChosen();
}

// Paper has no scrolling and no "Show more", and a chart keeps the width that it was drawn with.
function setPrinted(isPrinted) {
  if (isPrinted) byId("numbers-part").wasOpen ??= byId("numbers-part").open;
  byId("numbers-part").open = isPrinted || (byId("numbers-part").wasOpen ?? byId("numbers-part").open);
  if (!isPrinted) delete byId("numbers-part").wasOpen;
  state.isPrinted = isPrinted;
  showAgain();
}

addEventListener("beforeprint", () => setPrinted(true));
addEventListener("afterprint", () => setPrinted(false));
matchMedia("print").onchange = ({ matches }) => setPrinted(matches);
matchMedia("(prefers-color-scheme: dark)").onchange = showAgain;
document.querySelector("#series thead tr").append(...COLUMNS.map(({ key, label, hint, minor }) => {
  const button = element("button", label, { type: "button", title: hint, onclick: () => sortBy(key) });
  return element("th", button, { scope: "col", className: minor ? "minor" : "" });
}));
for (const group of document.querySelectorAll(".span")) {
  group.append(...[["Recent", false], ["Longer", true]].map(([label, allHistory]) =>
    element("button", label, { type: "button", allHistory, onclick: () => showHistory(allHistory) })));
}
byId("search").oninput = () => showTable();
byId("more").onclick = () => showTable(state.shown + 5 * ROWS_AT_ONCE);
byId("show-total")?.addEventListener("click", () => choose(lead));
showTable();
showHistory(false);
