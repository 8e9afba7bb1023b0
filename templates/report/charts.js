// Drawing, with no knowledge of tuning. Text only ever goes in as text.
"use strict";

const byId = id => document.getElementById(id);
const least = values => values.reduce((a, b) => Math.min(a, b), Infinity);
const most = values => values.reduce((a, b) => Math.max(a, b), -Infinity);
const rounded = (value, digits = 3) =>
  Number(value.toPrecision(digits)).toLocaleString("en", {maximumFractionDigits: 9});
const brief = value =>
  value >= 1e6
    ? rounded(value / 1e6) + "M"
    : value >= 1e4
      ? rounded(value / 1e3) + "k"
      : String(Number(value.toPrecision(4)));

function add(parent, tag, attributes = {}, text) {
  const element = document.createElementNS(parent.namespaceURI, tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  if (text !== undefined) element.textContent = text;
  return parent.appendChild(element);
}

// Gives the emptied drawing, or hides its section and gives null if there is nothing to show.
function canvas(id, wanted, width = 380, height = 220) {
  const svg = byId(id);
  svg.replaceChildren();
  svg.parentNode.hidden = !wanted;
  svg.setAttribute("viewBox", `0 0 ${width} ${height}`);
  return wanted ? svg : null;
}

function ticksOf(low, high, logarithmic) {
  if (logarithmic && high / low >= 4) {
    const stride = Math.ceil(Math.log2(high / low) / 6);
    const decimal = logarithmic === 10;
    const ticks = [];
    for (
      let power = Math.floor(decimal ? 3 * Math.log10(low) : Math.log2(low));
      ticks.length < 12;
      power += stride
    ) {
      const tick = decimal ? [1, 2, 5][((power % 3) + 3) % 3] * 10 ** Math.floor(power / 3) : 2 ** power;
      if (tick > high) break;
      if (tick >= low) ticks.push(tick);
    }
    return ticks;
  }
  const unit = 10 ** Math.floor(Math.log10((high - low) / 5));
  const step = unit * [1, 2, 5, 10].find(multiple => (high - low) / (unit * multiple) <= 5.5);
  return Array.from({length: 7}, (_, i) => (Math.ceil(low / step) + i) * step).filter(tick => tick <= high);
}

// `logarithmic` is 2 or 10, the base of the ticks, or 0.
function scale(values, from, to, logarithmic) {
  const [forward, back] = logarithmic ? [Math.log, Math.exp] : [x => x, x => x];
  const [low, high] = [forward(least(values)), forward(most(values))];
  const margin = (high - low || Math.abs(low) * 0.1 || 1) * 0.06;
  const place = value => from + ((to - from) * (forward(value) - low + margin)) / (high - low + 2 * margin);
  place.ticks = ticksOf(back(low - margin), back(high + margin), logarithmic).filter(tick => tick >= 0);
  return place;
}

function axes(svg, xs, ys, {xLabel, yLabel, xLog = 0, yLog = 0}) {
  const x = scale(xs, 54, 374, xLog);
  const y = scale(ys, 184, 6, yLog);
  for (const tick of y.ticks) {
    add(svg, "line", {x1: 54, x2: 374, y1: y(tick), y2: y(tick), class: "rule"});
    add(svg, "text", {x: 49, y: y(tick) + 4, "text-anchor": "end"}, brief(tick));
  }
  for (const tick of x.ticks) add(svg, "text", {x: x(tick), y: 199, "text-anchor": "middle"}, brief(tick));
  add(svg, "text", {x: 374, y: 216, "text-anchor": "end", class: "strong"}, xLabel);
  add(svg, "text", {x: 0, y: 216, class: "strong"}, "\u2191 " + yLabel);
  return [x, y];
}

// One path for all the dots, one for each pixel at most, so that any number stays quick.
function dots(svg, points, x, y, colour, size = 5, opacity = 0.45) {
  const pixels = new Set(points.map(([a, b]) => `M${Math.round(x(a))} ${Math.round(y(b))}h0`));
  add(svg, "path", {
    d: [...pixels].join(""),
    stroke: `var(--${colour})`,
    "stroke-width": size,
    "stroke-linecap": "round",
    opacity,
  });
}

// Each bar has a label, a value, a colour and a note, and may have a low and a high for a whisker.
function bars(id, items, width, left, right) {
  const pitch = Math.max(Math.min(34, 200 / items.length), 18);
  const svg = canvas(id, items.length, width, Math.max(pitch * items.length, 60));
  const unit = (width - left - right) / (most(items.map(item => item.high ?? item.value)) || 1);
  items.forEach((item, row) => {
    const middle = (row + 0.5) * pitch;
    add(
      svg,
      "text",
      {x: left - 8, y: middle + 4, "text-anchor": "end", class: "strong"},
      item.label.slice(0, left / 6),
    );
    const bar = add(svg, "rect", {
      x: left,
      y: middle - pitch * 0.32,
      width: Math.max(item.value * unit, 1),
      height: pitch * 0.64,
      rx: 3,
      fill: `var(--${item.colour})`,
    });
    add(bar, "title", {}, item.title ?? item.label);
    if (item.high)
      add(svg, "path", {
        d: `M${left + item.low * unit} ${middle - 4}v8m0-4H${left + item.high * unit}m0-4v8`,
        stroke: "var(--ink)",
        fill: "none",
      });
    add(svg, "text", {x: left + (item.high ?? item.value) * unit + 7, y: middle + 4}, item.note);
  });
}

// `cell(x, y)` gives a ratio from 1 up, or undefined.
function heatMap(id, xs, ys, cell) {
  const svg = canvas(id, xs.length > 1 || ys.length > 1);
  const [width, height] = [334 / xs.length, 180 / ys.length];
  for (const [column, x] of svg ? xs.entries() : []) {
    if (column % Math.ceil(30 / width) === 0)
      add(svg, "text", {x: 40 + (column + 0.5) * width, y: 199, "text-anchor": "middle"}, x);
    for (const [row, y] of ys.entries()) {
      const top = 184 - (row + 1) * height;
      const ratio = cell(x, y);
      if (column === 0 && row % Math.ceil(14 / height) === 0)
        add(svg, "text", {x: 35, y: top + height / 2 + 4, "text-anchor": "end"}, y);
      if (!ratio) continue;
      const shade = Math.min(Math.sqrt(Math.log2(ratio)), 1);
      const box = {
        x: 40 + column * width,
        y: top,
        width: width * 0.96,
        height: height * 0.95,
        rx: 2,
        fill: `hsl(158 ${70 - 35 * shade}% ${28 + 66 * shade}%)`,
      };
      add(add(svg, "rect", box), "title", {}, `${x} \u00d7 ${y}: ${rounded(ratio)}`);
      if (width > 34 && height > 15)
        add(
          svg,
          "text",
          {
            x: box.x + width * 0.48,
            y: top + height / 2 + 3,
            "text-anchor": "middle",
            class: shade < 0.35 ? "light" : "strong",
          },
          ratio.toFixed(2),
        );
    }
  }
  if (svg) add(svg, "text", {x: 374, y: 216, "text-anchor": "end", class: "strong"}, "block x");
  if (svg) add(svg, "text", {x: 0, y: 216, class: "strong"}, "\u2191 block y");
}
