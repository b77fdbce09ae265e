// A constant's statistics and histogram.

import { call } from "./api.js";
import { button, fill, h } from "./dom.js";
import { bytes, messageOf, number } from "./words.js";

/** @import {Statistics, Tensor, Value} from "./messages.js" */

const BINS = 40;
const FEW_ELEMENTS = 8;
/** Statistics read the whole constant, so a larger one waits to be asked for. */
const MOST_BYTES_UNASKED = 16e6;

/** For a chart: three digits, or all of the whole part. @param {number | undefined} value */
const short = (value = 0) =>
  String(Math.abs(value) >= 100 && Math.abs(value) < 1e9 ? Math.round(value) : Number(value.toPrecision(3)));

/** The fewest digits that mean this element, which arrives widened from float32. @param {number | string} value */
function exact(value) {
  if (typeof value === "string" || Number.isSafeInteger(value)) return String(value);
  const rounded = [1, 2, 3, 4, 5, 6, 7, 8, 9].map((digits) => Number(value.toPrecision(digits)));
  return String(rounded.find((it) => Math.fround(it) === value) ?? value);
}

/** @param {Statistics} statistics */
function histogram({ histogram, min = 0, max = 0, mean }) {
  const counts = histogram.map(Number);
  const tallest = Math.max(...counts);
  const edge = (/** @type {number} */ bin) => short(min + ((max - min) * bin) / counts.length);
  const bars = counts.map((count, bin) => {
    const bar = h("div");
    bar.style.height = count > 0 ? `max(1px, ${(100 * count) / tallest}%)` : "0";
    bar.title = `${number(count)} from ${edge(bin)} to ${edge(bin + 1)}`;
    return bar;
  });
  const chart = h("div.histogram", bars);
  chart.role = "img";
  chart.ariaLabel = `Histogram from ${short(min)} to ${short(max)}`;
  return [
    chart,
    h("div.pair.faint.small", h("span", short(min)), h("span", `mean ${short(mean)}`), h("span", short(max))),
  ];
}

/** @param {Tensor} tensor */
function describe({ undecoded, elementCount, values, exactValues, statistics, dequantized }) {
  if (undecoded || !statistics) return [h("p.faint.small", `Not decoded: ${undecoded}`)];
  const elements = exactValues.length > 0 ? exactValues : values.map(exact);
  if (Number(elementCount) <= FEW_ELEMENTS) return [h("div.mono", `[${elements.join(", ")}]`)];
  const counts = { zero: statistics.zeroCount, NaN: statistics.nanCount, infinite: statistics.infinityCount };
  const notes = Object.entries(counts).flatMap(([what, count]) => (count === "0" ? [] : `${number(count)} ${what}`));
  const line = [`${number(elementCount)} ${dequantized ? "values, dequantized" : "values"}`, ...notes].join(" · ");
  const chart = statistics.histogram.length > 1 ? histogram(statistics) : [];
  const isFilled = statistics.histogram[0] === elementCount && statistics.min === statistics.max;
  const others = isFilled ? `all ${elements[0]}` : `every finite one is ${exact(statistics.min ?? 0)}`;
  const constant = statistics.histogram.length === 1 && h("div.mono", others);
  return [...chart, constant, h("div.faint.small", line)];
}

/** An element that fills itself in. @param {Value} value @param {string} reference What GetTensor calls it. */
export function weights(value, reference) {
  const element = h("div");
  const load = () =>
    call("GetTensor", { tensor: reference, dequantize: true, bins: BINS, count: FEW_ELEMENTS }).then(
      (tensor) => fill(element, describe(tensor)),
      (error) => fill(element, h("p.faint.small", messageOf(error))),
    );
  const size = value.constant?.storedBytes ?? "0";
  if (Number(size) <= MOST_BYTES_UNASKED) load();
  else fill(element, button(".text.small", load, `Read ${bytes(size)} for a histogram`));
  return element;
}
