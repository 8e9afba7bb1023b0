// The parts of the report that say why: effects, the winner beside the baseline, the front, a domain's map.
const percent = share => Math.round(100 * share) + "%";

function showEffects({parameters = [], interactions = [], advice = []}) {
  const bar = (label, {share}, colour) => ({label, value: share, colour, note: percent(share)});
  bars(
    "importance",
    [
      ...parameters.map(effect => bar(effect.name, effect, "blue")),
      ...interactions.map(pair => bar(pair.names.join(" \u00d7 "), pair, "amber")),
    ],
    380,
    150,
    40,
  );
  byId("advice").replaceChildren();
  for (const sentence of advice) add(byId("advice"), "li", {}, sentence);
}

const plainOf = ranked => (ranked.general ? plainOf(ranked.general) : ranked);

// A domain has a specialized variant for several sizes, so the one that gained most stands for them.
function showGains(entry) {
  const gain = ranked => ranked.plain_ms / ranked.time_ms;
  const [best] = [entry?.winner, ...(entry?.reserves ?? [])]
    .filter(ranked => ranked?.general)
    .sort((a, b) => gain(b) - gain(a));
  const bar = (label, value, colour) => ({label, value, colour, note: rounded(value) + "\u00d7"});
  const kinds = Object.entries(best?.gains ?? {}).map(([kind, value]) => bar(kind, value, "blue"));
  bars("gains", best ? [bar("together", gain(best), "green"), ...kinds] : [], 380, 70, 50);
}

function showPortraits({winner, baseline}) {
  const counted = (key, format) => own => own.counters && format(own.counters[key]);
  const onGpu = key => own => own.registers && String(own[key] ?? 0);
  const lines = {
    time: own => milliseconds(own.time_ms),
    registers: onGpu("registers"),
    "spilled bytes": onGpu("local_bytes"),
    "shared bytes": onGpu("shared_bytes"),
    occupancy: own => own.occupancy && percent(own.occupancy),
    "which is limited by": own => own.limited_by,
    "share of the roofline": own => own.roof_share && percent(own.roof_share),
    "compute, memory throughput": own => own.counters && [own.counters.compute, own.counters.memory].map(percent).join(", "),
    "L1, L2 hits": own => own.counters && [own.counters.l1_hits, own.counters.l2_hits].map(percent).join(", "),
    "bank conflicts": counted("bank_conflicts", brief),
    "warps wait for": counted("stalls", stalls => Object.keys(stalls).sort((a, b) => stalls[b] - stalls[a])[0]),
  };
  const table = byId("portraits");
  const both = [winner, baseline].filter(Boolean);
  table.replaceChildren();
  table.parentNode.hidden = !winner;
  const headings = add(table, "tr");
  for (const title of ["", "winner", "baseline"].slice(0, both.length + 1)) add(headings, "th", {}, title);
  for (const [label, text] of Object.entries(winner ? lines : {})) {
    if (!both.some(text)) continue;
    const row = add(table, "tr");
    for (const cell of [label, ...both.map(text)]) add(row, "td", {}, cell || "");
  }
}

function showRoofline({peak_bytes_per_s: bytes, peak_flops: flops}, {intensity, bound, winner, baseline}) {
  const svg = canvas("roofline", intensity && bytes && bound !== "tensor cores");
  if (!svg) return;
  const ridge = flops / bytes;
  const corners = [Math.min(intensity, ridge) / 4, ridge, Math.max(intensity, ridge) * 4];
  const roof = corners.map(at => [at, Math.min(flops, bytes * at) / 1e9]);
  const marks = Object.entries({amber: baseline, green: winner}).filter(([, own]) => own);
  const heights = [...roof.map(point => point[1]), ...marks.map(([, own]) => own.flops_per_s / 1e9)];
  const [x, y] = axes(svg, corners, heights, {xLabel: "operations for each byte", yLabel: "GFLOP/s", xLog: 10, yLog: 10});
  add(svg, "path", {d: "M" + roof.map(([a, b]) => `${x(a)} ${y(b)}`).join("L"), stroke: "var(--ink)", fill: "none"});
  for (const [colour, own] of marks) dots(svg, [[intensity, own.flops_per_s / 1e9]], x, y, colour, 10, 1);
}

function showFront(results, {front = []}) {
  const svg = canvas("front", front.length);
  if (!svg) return;
  const point = result => [result.time_ms, result.energy_mj];
  const all = results.filter(result => result.energy_mj > 0).map(point);
  const [x, y] = axes(svg, all.map(at => at[0]), all.map(at => at[1]), {xLabel: "ms", yLabel: "mJ", xLog: 10, yLog: 10});
  dots(svg, all, x, y, "blue");
  dots(svg, front.map(point), x, y, "green", 9, 1);
}

// A number that starts a term is its weight.
const typeset = cost =>
  cost
    .replace(/(?<=^|\+ )\d\S*/g, weight => rounded(Number(weight)))
    .replaceAll("*", "\u00d7")
    .replaceAll("!=", "\u2260");

const sizeText = size => Object.entries(size).map(pair => pair.join("=")).join(" ");

function showRule(box, {tree, formulas, exceptions, least, most}, soundings) {
  const sentences = [
    tree.length > 1 && `A tree of ${(tree.length + 1) / 2} leaves chooses the variant.`,
    formulas && (tree.length > 1 ? "In some leaves the least fitted cost decides." : "The least fitted cost decides."),
    exceptions && `${exceptions.length} measured sizes go to the quickest there instead.`,
    most && `Against the baseline it gains most at ${sizeText(most.size)} (${rounded(most.speedup)}\u00d7).`,
    least && `It ${least.speedup < 1 ? "loses most" : "gains least"} at ${sizeText(least.size)} (${rounded(least.speedup)}\u00d7).`,
    least?.speedup < 1 && `It is behind at ${soundings.filter(({speedup}) => speedup < 1).length} of ${soundings.length} sizes.`,
  ];
  add(box, "p", {}, sentences.filter(Boolean).join(" "));
}

// One drawing for each pair of sizes, or against the share of the best speed where there is one size.
function showDomain({soundings = [], entry, costs}) {
  const box = byId("map");
  box.replaceChildren();
  box.parentNode.hidden = !soundings.length;
  if (!soundings.length) return;
  const hue = variant => `hsl(${(158 + 137.5 * variant) % 360} 65% ${variant % 2 ? 55 : 38}%)`;
  const names = Object.keys(soundings[0].size).slice(0, 4);
  const pairs = names.length > 1 ? names.flatMap((a, i) => names.slice(i + 1).map(b => [a, b])) : [names];
  const drawings = add(box, "div", {class: "maps"});
  for (const [across, up] of pairs) {
    const svg = drawings.appendChild(document.createElementNS(byId("finals").namespaceURI, "svg"));
    const xs = soundings.map(({size}) => Math.max(size[across], 1));
    const ys = soundings.map(({size, share}) => (up ? Math.max(size[up], 1) : share));
    svg.setAttribute("viewBox", "0 0 380 220");
    const [x, y] = axes(svg, xs, ys, {xLabel: across, yLabel: up ?? "share of the best", xLog: 2, yLog: up ? 2 : 0});
    soundings.forEach(({size, variant, share, speedup, held_out: hollow}, i) => {
      const paint = {fill: hollow ? "none" : hue(variant), stroke: hue(variant), "stroke-width": 1.5};
      const dot = add(svg, "circle", {cx: x(xs[i]), cy: y(ys[i]), r: 3.5, "pointer-events": "all", ...paint});
      const gain = speedup ? `, ${rounded(speedup)}\u00d7 the baseline's speed` : "";
      add(dot, "title", {}, `${sizeText(size)}: variant ${variant}, ${percent(share)}${gain}`);
    });
  }
  const key = add(drawings, "div");
  [entry.winner, ...(entry.reserves ?? [])].map(plainOf).forEach(({config}, variant) => {
    const line = add(key, "p");
    add(line, "b", {style: `color: ${hue(variant)}`}, `\u25cf ${variant} `);
    add(line, "code", {}, configText(config));
    if (costs[variant]) add(line, "small", {}, ` costs ${typeset(costs[variant])}`);
  });
  showRule(box, entry.dispatch, soundings);
}
