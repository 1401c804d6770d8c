// Draws the Metrics tab's charts. The figures beside them are rendered by the server.
"use strict";

const HEIGHT = 150;
const formatNumber = (value) => value.toLocaleString("en", { maximumSignificantDigits: 3 });
const BYTES = ["B", "KiB", "MiB", "GiB", "TiB"];
const formatBytes = (value) => {
  const power = Math.min(Math.floor(Math.log2(Math.max(value, 1)) / 10), BYTES.length - 1);
  return `${formatNumber(value / 1024 ** power)} ${BYTES[power]}`;
};
const SUFFIXES = { count: "", "per-second": "/s", cores: " vCPU" };
const formatTime = (seconds, options) =>
  new Date(seconds * 1000).toLocaleString("en-GB", { timeZone: "UTC", ...options });
const CLOCK = { hour: "2-digit", minute: "2-digit" };
const COUNT_STEPS = [1, 2, 5, 10, 20, 50, 100, 200, 500, 1e3, 2e3, 5e3, 1e4];

function draw(box) {
  const { unit, columns } = JSON.parse(box.dataset.chart);
  const card = box.parentElement;
  const colourOf = (element, property = "color") => getComputedStyle(element)[property];
  const format = unit === "bytes" ? formatBytes : formatNumber;
  const cells = [...card.querySelectorAll("[data-moment], [data-value]")];
  const initialTexts = cells.map((cell) => cell.textContent);
  const axis = {
    stroke: colourOf(box),
    font: "11px Inter, sans-serif",
    ticks: { show: false },
    grid: { stroke: colourOf(card, "borderTopColor"), width: 1 },
  };
  const steps = { bytes: Array.from({ length: 45 }, (_, power) => 2 ** power), count: COUNT_STEPS }[unit];
  const options = {
    width: box.clientWidth,
    height: HEIGHT,
    padding: [10, 16, 0, 0],
    legend: { show: false },
    cursor: { y: false, drag: { x: false }, sync: { key: "metrics" } },
    tzDate: (seconds) => uPlot.tzDate(new Date(seconds * 1000), "Etc/UTC"),
    scales: { y: { range: (_, __, max) => [0, Math.max(max * 1.15, unit === "cores" ? 0.1 : 4)] } },
    axes: [
      {
        ...axis,
        size: 24,
        space: 64,
        grid: { show: false },
        values: (_, ticks, __, ___, step) =>
          ticks.map((tick) => formatTime(tick, step < 86400 ? CLOCK : { day: "numeric", month: "short" })),
      },
      { ...axis, size: 60, ...(steps && { incrs: steps }), values: (_, ticks) => ticks.map(format) },
    ],
    series: [
      {},
      ...[...card.querySelectorAll(".swatch")].map((swatch) => ({
        stroke: colourOf(swatch),
        width: 1.5,
        // A reading with no neighbour has no line.
        points: {
          size: 4,
          fill: colourOf(swatch),
          filter: ({ data }, index) =>
            data[index].flatMap((value, at, all) =>
              value !== null && all[at - 1] == null && all[at + 1] == null ? [at] : []),
        },
      })),
    ],
    hooks: {
      setCursor: [
        ({ cursor: { idx } }) =>
          cells.forEach((cell, index) => {
            const value = idx == null ? null : columns[index][idx];
            if (idx == null) cell.textContent = initialTexts[index];
            else if (index === 0) cell.textContent = `${formatTime(value, { weekday: "short", ...CLOCK })} UTC`;
            else cell.textContent = value === null ? "–" : format(value) + (SUFFIXES[unit] ?? "");
          }),
      ],
    },
  };
  return new uPlot(options, columns, box);
}

let charts = [];
function drawAll() {
  for (const chart of charts) chart.destroy();
  charts = [...document.querySelectorAll("[data-chart]")].map(draw);
}
document.fonts.ready.then(drawAll);
document.addEventListener("htmx:afterSwap", drawAll);
addEventListener("resize", drawAll);
matchMedia("(prefers-color-scheme: dark)").addEventListener("change", drawAll);
