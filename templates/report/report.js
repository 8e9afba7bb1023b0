// What the report shows of one run: one size on one GPU.
const data = JSON.parse(byId("data").textContent);
const parameters = data.parameters;

const configText = config => parameters.map(({name}) => `${name}=${config[name]}`).join(" ");
const configOf = result =>
  Object.fromEntries(parameters.map(({name, values}, i) => [name, values[result.row[i]]]));
const isConfig = (result, ranked) =>
  ranked && parameters.every(({name, values}, i) => values[result.row[i]] === ranked.config[name]);
const milliseconds = ms => (ms < 0.1 ? rounded(1000 * ms, 4) + " \u00b5s" : rounded(ms, 4) + " ms");

function groupBy(items, keyOf) {
  const groups = new Map();
  for (const item of items) {
    const key = keyOf(item);
    (groups.get(key) ?? groups.set(key, []).get(key)).push(item);
  }
  return groups;
}

function resultsOf(run) {
  return run.rows.map(row => {
    const result = {row, status: row[parameters.length], message: run.messages[row[parameters.length + 1]]};
    data.figures.forEach((name, i) => (result[name] = row[parameters.length + 2 + i]));
    return result;
  });
}

// The rate that is nearer its peak, as an amount for each millisecond of a launch.
function rateOf({work, device, explanation}) {
  if (explanation.bound === "tensor cores") return {amount: work.flops / 1e6, unit: "GFLOP/s"};
  const rates = [
    {amount: work.bytes / 1e6, peak: device.peak_bytes_per_s / 1e9, unit: "GB/s"},
    {amount: work.flops / 1e6, peak: device.peak_flops / 1e9, unit: "GFLOP/s"},
  ];
  return rates
    .filter(rate => rate.amount > 0)
    .sort((a, b) => b.amount / (b.peak || 1) - a.amount / (a.peak || 1))[0];
}

function showHeadline(run, results, winner, winning) {
  const rate = rateOf(run);
  const baseline = run.entry?.baseline;
  const failed = results.filter(result => result.status !== "ok").length;
  const dispatch = run.entry?.dispatch;
  const figures = [
    dispatch && [dispatch.score.toFixed(3), `of the best speed seen, at ${dispatch.scored_sizes} sizes held out`],
    dispatch && [dispatch.worst.toFixed(3), "at the worst of them"],
    dispatch?.speedup && [rounded(dispatch.speedup) + "\u00d7", "the baseline's speed at those sizes"],
    dispatch && [1 + (run.entry.reserves?.length ?? 0), `variants, fitted to ${dispatch.fitted_sizes} sizes`],
    winner && [milliseconds(winner.time_ms), run.entry ? "the winner" : "the best so far"],
    baseline && !dispatch && [rounded(baseline.time_ms / winner.time_ms) + "\u00d7", "the baseline's speed"],
    winner?.general && [rounded(winner.plain_ms / winner.time_ms) + "\u00d7", "from specializing"],
    winner &&
      rate && [
        `${rounded(rate.amount / winner.time_ms, 4)} ${rate.unit}`,
        rate.peak
          ? `${Math.round((100 * rate.amount) / winner.time_ms / rate.peak)}% of the device's peak`
          : "throughput",
      ],
    winner?.energy_mj && [rounded(winner.energy_mj) + " mJ", "for each launch"],
    !dispatch && [results.length.toLocaleString("en"), `variants, of which ${failed} failed`],
    winning?.registers && [winning.registers, `registers; ${winning.local_bytes ?? 0} B spilled`],
    winning?.occupancy && [Math.round(100 * winning.occupancy) + "%", "occupancy"],
  ];
  byId("figures").replaceChildren();
  byId("winner").replaceChildren();
  for (const [value, caption] of figures.filter(Boolean)) {
    const box = add(byId("figures"), "div");
    add(box, "b", {}, value);
    add(box, "span", {}, caption);
  }
  for (const {name} of winner ? parameters : [])
    add(byId("winner"), "code", {}, `${name}=${winner.config[name]}`);
  if (winner?.general) add(byId("winner"), "code", {}, winner.specialization);
}

function showFinals(run) {
  const rate = rateOf(run);
  const bar = (label, colour, ranked) => {
    const error = Math.min((1.96 * 1.253 * ranked.spread_ms) / Math.sqrt(ranked.samples), ranked.time_ms / 2);
    const size = ms => (rate ? rate.amount / ms : ms);
    const ends = [size(ranked.time_ms - error), size(ranked.time_ms + error)];
    const time = `${milliseconds(ranked.time_ms)} \u00b1 ${rounded((100 * error) / ranked.time_ms, 1)}%`;
    return {
      label,
      colour,
      value: size(ranked.time_ms),
      low: least(ends),
      high: most(ends),
      title: configText(ranked.config),
      note: rate ? `${rounded(size(ranked.time_ms), 4)} ${rate.unit}, ${time}` : time,
    };
  };
  const {winner, runners_up: others = [], baseline} = (!run.soundings && run.entry) || {};
  bars(
    "finals",
    [
      winner &&
        rate?.peak && {
          label: "device peak",
          colour: "line",
          value: rate.peak,
          note: `${rounded(rate.peak, 4)} ${rate.unit}`,
        },
      winner && bar("winner", "green", winner),
      winner?.general && bar("plain", "blue", plainOf(winner)),
      ...others.slice(0, 3).map(ranked => bar("runner-up", "blue", ranked)),
      baseline && bar("baseline", "amber", baseline),
    ].filter(Boolean),
    790,
    84,
    200,
  );
}

function showScatter(id, results, marked, key, xLabel, {xLog = 0, near = false} = {}) {
  const times = results.map(result => result.time_ms).sort((a, b) => a - b);
  const limit = near ? Math.max(times[0] * 1.1, times[Math.min(12, times.length - 1)]) : Infinity;
  const shown = results.filter(result => result[key] > 0 && result.time_ms <= limit);
  const svg = canvas(id, shown.length);
  if (!svg) return;
  const point = result => [result[key], result.time_ms];
  const [x, y] = axes(
    svg,
    shown.map(result => result[key]),
    shown.map(result => result.time_ms),
    {xLabel, yLabel: "ms", xLog, yLog: near ? 0 : 10},
  );
  const spills = result => key === "registers" && result.local_bytes > 0;
  dots(svg, shown.filter(result => !spills(result)).map(point), x, y, "blue");
  dots(svg, shown.filter(spills).map(point), x, y, "red");
  for (const [colour, result] of Object.entries(marked))
    if (shown.includes(result)) dots(svg, [point(result)], x, y, colour, 10, 1);
}

function showProgress(results) {
  const steps = [];
  for (const result of [...results].sort((a, b) => a.at_s - b.at_s))
    if (!steps.length || result.time_ms < steps.at(-1)[1]) steps.push([result.at_s, result.time_ms]);
  const svg = canvas("progress", steps.length);
  if (!svg) return;
  const end = most(results.map(result => result.at_s));
  const ceiling = Math.max(steps[0][1], steps.at(-1)[1] * 1.5);
  const [x, y] = axes(svg, [0, end], [steps.at(-1)[1], ceiling], {xLabel: "seconds", yLabel: "ms", yLog: 10});
  dots(
    svg,
    results.filter(result => result.time_ms <= ceiling).map(result => [result.at_s, result.time_ms]),
    x,
    y,
    "blue",
    4,
    0.3,
  );
  const d =
    steps.map(([at, ms], i) => (i ? `H${x(at)}V${y(ms)}` : `M${x(at)} ${y(ms)}`)).join("") + `H${x(end)}`;
  add(svg, "path", {d, stroke: "var(--green)", "stroke-width": 2.5, fill: "none"});
}

function showHeat(results) {
  const values = key => [...new Set(results.map(result => result[key]))].sort((a, b) => a - b);
  const cells = groupBy(results, result => `${result.block_x} ${result.block_y}`);
  const best = least(results.map(result => result.time_ms));
  heatMap(
    "heat",
    values("block_x"),
    values("block_y"),
    (x, y) => cells.has(`${x} ${y}`) && least(cells.get(`${x} ${y}`).map(result => result.time_ms)) / best,
  );
}

function showSpeedUps(run) {
  const runs = data.runs.filter(other => other.gpu === run.gpu && other.reference_ms && other.entry);
  bars(
    "speed-up",
    runs.map(other => {
      const value = other.reference_ms / other.entry.winner.time_ms;
      return {
        label: other.label.replace(/\w+=/g, "").replaceAll(" ", " \u00d7 "),
        title: other.label,
        value,
        colour: other === run ? "green" : "blue",
        note: rounded(value) + "\u00d7",
      };
    }),
    380,
    112,
    56,
  );
}

function showFailures(results) {
  const box = byId("failures");
  const causes = groupBy(
    results.filter(result => result.status !== "ok"),
    result => result.status + result.message.replace(/\d+/g, ""),
  );
  box.replaceChildren();
  box.parentNode.hidden = causes.size === 0;
  for (const group of [...causes.values()].sort((a, b) => b.length - a.length).slice(0, 50)) {
    const details = add(box, "details");
    add(
      details,
      "summary",
      {},
      `${group.length} \u00d7 ${group[0].status}: ${group[0].message.slice(0, 200)}`,
    );
    add(details, "pre", {}, `${configText(configOf(group[0]))}\n\n${group[0].message}`);
  }
}

function showTable(results, winning) {
  const shortened = value => (Number.isInteger(value) ? value : Number(value.toPrecision(4)));
  const titles = {
    time_ms: "time ms",
    spread_ms: "spread ms",
    energy_mj: "mJ",
    threads: "threads",
    blocks: "blocks",
    registers: "registers",
    local_bytes: "spilled B",
    shared_bytes: "shared B",
    occupancy: "occupancy",
    compile_ms: "compile ms",
  };
  const figures = Object.entries(titles)
    .filter(([key]) => key === "time_ms" || results.some(result => result[key]))
    .map(([key, title]) => ({
      title,
      value: result => (key === "time_ms" && !result[key] ? undefined : shortened(result[key])),
    }));
  const columns = [
    ...parameters.map(({name, values}, i) => ({title: name, value: result => values[result.row[i]]})),
    {title: "status", value: result => result.status},
    ...figures,
  ];
  sortableTable(
    byId("results"),
    byId("pager"),
    columns,
    results,
    result => (result === winning ? "winner" : result.status === "ok" ? "" : "failed"),
    figures[0],
  );
}

function show(run) {
  const results = resultsOf(run);
  const passed = results.filter(result => result.status === "ok");
  const quickest = passed.reduce((a, b) => (a && a.time_ms <= b.time_ms ? a : b), undefined);
  const best = run.entry?.winner ?? (quickest && {config: configOf(quickest), time_ms: quickest.time_ms});
  const winner = run.soundings ? undefined : best;
  const marked = {
    amber: passed.find(result => isConfig(result, run.entry?.baseline)),
    green: passed.find(result => isConfig(result, winner && plainOf(winner))),
  };
  document.title = `${data.job}: Gridsmith report`;
  byId("title").textContent = data.job;
  byId("subtitle").textContent =
    `${run.label}, on ${run.gpu}` +
    (data.objective === "time"
      ? ""
      : `; the objective is ${data.objective === "energy" ? "energy" : "the script's own"}`);
  byId("notice").textContent = [
    run.device.facts.arch === "host" &&
      "These are CPU times from the host device. They say nothing about a GPU.",
    data.reference === "baseline" &&
      "There is no reference: variants were compared with the baseline's output.",
  ]
    .filter(Boolean)
    .join(" ");
  [...byId("runs").children].forEach((button, i) =>
    button.setAttribute("aria-pressed", data.runs[i] === run),
  );
  showHeadline(run, results, winner, winner?.general ? winner : marked.green);
  showFinals(run);
  showGains(run.entry);
  showProgress(passed);
  showEffects(run.explanation);
  showPortraits(run.explanation);
  showRoofline(run.device, run.explanation);
  showFront(passed, run.explanation);
  showDomain(run);
  showHeat(passed);
  for (const [id, key, label] of [
    ["by-block", "threads", "threads in a block"],
    ["by-grid", "blocks", "blocks in the grid"],
  ]) {
    showScatter(id, passed, marked, key, label, {xLog: 2});
    showScatter(id + "-near", passed, marked, key, label, {xLog: 2, near: true});
  }
  showScatter("by-registers", passed, marked, "registers", "registers of a thread");
  showScatter("by-occupancy", passed, marked, "occupancy", "occupancy");
  showSpeedUps(run);
  showFailures(results);
  showTable(results, marked.green);
  byId("results").closest("section").hidden = !results.length;
}

const severalGpus = new Set(data.runs.map(run => run.gpu)).size > 1;
data.runs.forEach((run, i) => {
  if (data.runs.length > 1)
    add(byId("runs"), "button", {}, severalGpus ? `${run.label}, ${run.gpu}` : run.label).onclick = () =>
      (location.hash = i + 1);
});
window.onhashchange = () => show(data.runs[location.hash.slice(1) - 1] ?? data.runs[0]);
window.onhashchange();
