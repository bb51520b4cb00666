// Draws a chart as inline SVG. Its words stay text, in the page's own embedded font.
import { nice, ticks } from "d3-array";
import stringWidth from "string-width";
import wrapAnsi from "wrap-ansi";
import { type Chart, colorOf, isHorizontal, showsValues } from "./chart.ts";
import { reportParser } from "./report.ts";

export const escapeHtml: (text: string) => string = reportParser().utils.escapeHtml;

const WIDTH = 680;
/** The pixels of a narrow character. A Chinese one takes two. */
const CHAR = 6.8;
const LINE = 15;
const PLOT = { top: 20, height: 240 };

type Attributes = Record<string, string | number>;

export function tag(name: string, attributes: Attributes, content = ""): string {
  const pairs = Object.entries(attributes).map(
    ([key, value]) => ` ${key}="${typeof value === "number" ? Number(value.toFixed(1)) : value}"`,
  );
  return `<${name}${pairs.join("")}>${content}</${name}>`;
}

export const text = (words: string, x: number, y: number, anchor = "middle") =>
  tag("text", { x, y: y + 4, "text-anchor": anchor }, escapeHtml(words));

export const svg = (height: number, parts: string[], width = WIDTH) =>
  tag("svg", { viewBox: `0 0 ${width} ${Math.ceil(height)}`, width, role: "img" }, parts.join(""));

const fill = (index: number) => `#${colorOf(index)}`;
const widest = (texts: string[]) => Math.max(...texts.map((one) => stringWidth(one))) * CHAR;
const wrap = (words: string, pixels: number) => wrapAnsi(words, Math.floor(pixels / CHAR), { hard: true }).split("\n");
const figure = (value: number, { unit }: Chart) => value.toLocaleString("en", { maximumSignificantDigits: 15 }) + unit;
const valuesOf = ({ series }: Chart) => series.flatMap(({ values }) => values.filter((value) => value !== null));

/** Bars always start from zero, since their length is the value. */
function axisOf(chart: Chart) {
  const values = valuesOf(chart);
  const isFlat = values.every((value) => value === values[0]);
  if (chart.kind === "bar" || isFlat) values.push(0);
  const [least, most] = [Math.min(...values), Math.max(...values)];
  const [low = 0, high = 1] = nice(least, most === least ? 1 : most, 5);
  return { marks: ticks(low, high, 5), share: (value: number) => (value - low) / (high - low) };
}

const gridLine = (mark: number, ends: Attributes) =>
  tag("line", { ...ends, stroke: mark === 0 ? "#7b8591" : "#e3e7ec" });

function uprightChart(chart: Chart): string {
  const { labels, series } = chart;
  const { marks, share } = axisOf(chart);
  const left = widest(marks.map((mark) => figure(mark, chart))) + 14;
  const band = (WIDTH - left - 20) / labels.length;
  const x = (index: number) => left + band * (index + 0.5);
  const y = (value: number) => PLOT.top + PLOT.height * (1 - share(value));
  const parts = marks.flatMap((mark) => [
    gridLine(mark, { x1: left, x2: WIDTH - 20, y1: y(mark), y2: y(mark) }),
    text(figure(mark, chart), left - 8, y(mark), "end"),
  ]);

  const barWidth = Math.min((band * 0.76) / series.length, 64);
  for (const [at, { values }] of series.entries()) {
    const steps = values.map((value, index) =>
      value === null ? "" : `${(values[index - 1] ?? null) === null ? "M" : "L"}${x(index)} ${y(value)}`,
    );
    if (chart.kind === "line")
      parts.push(tag("path", { d: steps.join(""), fill: "none", stroke: fill(at), "stroke-width": 2.2 }));
    for (const [index, value] of values.entries()) {
      if (value === null) continue;
      const isBar = chart.kind === "bar";
      const middle = x(index) + (isBar ? (at - (series.length - 1) / 2) * barWidth : 0);
      const bar = { x: middle - barWidth / 2 + 1, width: barWidth - 2, y: Math.min(y(0), y(value)) };
      parts.push(
        isBar
          ? tag("rect", { ...bar, height: Math.abs(y(value) - y(0)), fill: fill(at) })
          : tag("circle", { cx: middle, cy: y(value), r: labels.length > 40 ? 1.5 : 3.4, fill: fill(at) }),
      );
      if (showsValues(chart))
        parts.push(text(figure(value, chart), middle, y(value) + (isBar && value < 0 ? 11 : -12)));
    }
  }

  // A crowded line names every few points only. Each bar is always named.
  const every = chart.kind === "bar" ? 1 : Math.ceil((Math.min(widest(labels), 84) + 12) / band);
  const wrapped = labels.map((label, index) => (index % every === 0 ? wrap(label, Math.min(band * every, 600)) : []));
  const below = PLOT.top + PLOT.height + 26;
  const names = wrapped.flatMap((lines, index) => lines.map((line, row) => text(line, x(index), below + row * LINE)));
  return svg(below + LINE * Math.max(...wrapped.map(({ length }) => length)), [...parts, ...names]);
}

function horizontalBars(chart: Chart): string {
  const { marks, share } = axisOf(chart);
  const labelWidth = Math.min(widest(chart.labels) + CHAR, 210);
  const valueWidth = widest(valuesOf(chart).map((value) => figure(value, chart))) + 12;
  const left = labelWidth + 12 + (share(0) > 0 ? valueWidth : 0);
  const x = (value: number) => left + (WIDTH - valueWidth - left) * share(value);
  const thickness = chart.series.length > 1 ? 16 : 22;
  const barsHeight = thickness * chart.series.length;
  const parts: string[] = [];
  let top = 4;
  for (const [index, label] of chart.labels.entries()) {
    const lines = wrap(label, labelWidth);
    const band = Math.max(barsHeight, lines.length * LINE) + 14;
    const middle = top + band / 2;
    parts.push(
      ...lines.map((line, row) => text(line, labelWidth, middle + (row - (lines.length - 1) / 2) * LINE, "end")),
    );
    for (const [at, { values }] of chart.series.entries()) {
      const [value = null, y] = [values[index], middle - barsHeight / 2 + at * thickness];
      if (value === null) continue;
      const bar = { x: Math.min(x(0), x(value)), y, width: Math.abs(x(value) - x(0)), height: thickness - 2 };
      const [offset, anchor] = value < 0 ? [-5, "end"] : [5, "start"];
      parts.push(tag("rect", { ...bar, fill: fill(at) }));
      if (showsValues(chart)) parts.push(text(figure(value, chart), x(value) + offset, y + thickness / 2 - 1, anchor));
    }
    top += band;
  }
  const every = Math.ceil((valueWidth * marks.length) / (WIDTH - left));
  const grid = marks.flatMap((mark, index) => [
    gridLine(mark, { x1: x(mark), x2: x(mark), y1: 0, y2: top }),
    index % every === 0 ? text(figure(mark, chart), x(mark), top + 12) : "",
  ]);
  return svg(top + 24, [...grid, ...parts]);
}

function legend(names: string[]): string {
  const swatch = (index: number) => tag("i", { style: `background:${fill(index)}` });
  const entries = names.map((name, index) => tag("span", {}, swatch(index) + escapeHtml(name)));
  return tag("div", { class: "legend" }, entries.join(""));
}

function pie(chart: Chart): string {
  const radius = 110;
  const values = chart.series[0]?.values.map((value) => value ?? 0) ?? [];
  const total = values.reduce((sum, value) => sum + value);
  const rim = (turn: number) =>
    `${radius * (1 + Math.sin(turn * 2 * Math.PI))} ${radius * (1 - Math.cos(turn * 2 * Math.PI))}`;
  let end = 0;
  const slices = values.map((value, index) => {
    const start = end;
    end += value / total;
    // Two arcs, since one cannot draw a whole circle.
    const arcs = [(start + end) / 2, end].map((turn) => `A${radius} ${radius} 0 0 1 ${rim(turn)}`);
    return tag("path", { d: `M${radius} ${radius}L${rim(start)}${arcs.join("")}Z`, fill: fill(index), stroke: "#fff" });
  });
  const names = values.map((value, index) => {
    const share = chart.unit ? "" : ` (${((100 * value) / total).toFixed(1)}%)`;
    return `${chart.labels[index]}\u2003${figure(value, chart)}${share}`;
  });
  return tag("div", { class: "pie" }, svg(2 * radius, slices, 2 * radius) + legend(names));
}

export function chartHtml(chart: Chart): string {
  const caption = tag("figcaption", {}, escapeHtml(chart.title));
  if (chart.kind === "pie") return tag("figure", {}, caption + pie(chart));
  const plot = isHorizontal(chart) ? horizontalBars(chart) : uprightChart(chart);
  return tag("figure", {}, caption + legend(chart.series.map(({ name }) => name)) + plot);
}
