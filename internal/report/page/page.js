// Shows the pageData of page.go. Text enters the document only as text nodes and attribute values.
// The URL's fragment selects the view: #overview, #source/FILE/LINE or #tree/TEST/INPUT.
"use strict";

const { version, packages, errors = [], files = [], tests = [], locations } = JSON.parse(document.getElementById("data").textContent);
const ORIGINS = ["Project", "Dependencies", "Standard library"];

/** @typedef {Node | string | false | undefined} Child */

/** @type {(node: Element, attributes: Object<string, any>, children: Child[]) => any} */
function fillElement(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") node.addEventListener(name, value);
    else if (value !== false) node.setAttribute(name, value);
  }
  for (const child of children.flat()) if (child) node.append(child);
  return node;
}

/** Creates an element from "tag.class.class". An attribute that is a function listens to that event. */
function html(selector, attributes = {}, ...children) {
  const [tag, ...classes] = selector.split(".");
  return fillElement(document.createElement(tag), { class: classes.length > 0 && classes.join(" "), ...attributes }, children);
}

const svg = (tag, attributes, ...children) => fillElement(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
const formatNumber = new Intl.NumberFormat("en").format;
const formatCount = (n, noun) => `${formatNumber(n)} ${noun}${n === 1 ? "" : "s"}`;
const sum = (items, measure) => items.reduce((total, item) => total + measure(item), 0);
const formatPercent = (part, whole) => `${Math.floor((100 * part) / whole)}%`;
const renderBar = (share) => html("div.bar", {}, html("i", { style: `width: ${100 * share}%` }));
const sumCoverage = (group) => [sum(group, (file) => file.reached), sum(group, (file) => file.lines.size)];
const isFinding = (finding) => finding !== undefined && !finding.limit;
const listCalls = (test, input) => [...(test.earlierCalls[input] ?? []), test.inputs[input]];
const formatLiterals = (test, input) => listCalls(test, input).map((args) => args.join(", ") || "()").join("; then ");
const formatAssignments = (test, input) => listCalls(test, input).flatMap((args, callIndex, calls) => {
  const prefix = calls.length > 1 ? `call ${callIndex + 1}: ` : "";
  return args.length ? args.map((arg, i) => `${prefix}${test.parameters?.[i] ?? `arg${i + 1}`} = ${arg}`) : [`${prefix}()`];
});
const renderInput = (test, input) => formatAssignments(test, input).map((text) => html("div", {}, html("code.input", {}, text)));

for (const [index, file] of files.entries()) {
  const flat = file.lines;
  Object.assign(file, { index, lines: new Map(), reached: 0 });
  for (let i = 0; i < flat.length; i += 4) {
    file.lines.set(flat[i], { cases: flat[i + 1], test: tests[flat[i + 2]], input: flat[i + 3] });
    if (flat[i + 1] > 0) file.reached++;
  }
}
for (const [index, test] of tests.entries()) {
  Object.assign(test, { index, inputs: [], findings: [], growth: [], tree: [], ...test });
  test.paths = test.tree[3] ?? 0;
  for (const finding of test.findings) finding.test = test;
}
const failures = tests.flatMap((test) => test.findings);

// The overview.

function renderOverview() {
  const ranked = failures.filter(isFinding).toSorted((a, b) => a.rank - b.rank), limits = failures.filter((finding) => finding.limit);
  const findings = ranked.filter((finding) => !finding.isAccepted), accepted = ranked.filter((finding) => finding.isAccepted);
  const underTest = files.filter((file) => file.isUnderTest), groups = listGroups(findings);
  const [reached, lines] = sumCoverage(underTest.length ? underTest : files.filter((file) => file.origin === 0));
  const findingsCaption = `${accepted.length ? "new " : ""}${findings.length === 1 ? "finding" : "findings"}`;
  const inconclusiveCount = tests.filter((test) => test.isInconclusive).length;
  const renderTile = (figure, caption, className = "") => html("div.card", {}, html(`b${className}`, {}, figure), html("span.faint", {}, caption));
  return html("div.overview", {},
    html("div.tiles", {},
      renderTile(formatNumber(findings.length), groups.length < findings.length ? `${findingsCaption}, in ${formatCount(groups.length, "group")}` : findingsCaption,
        findings.length ? ".bad" : inconclusiveCount ? "" : ".good"),
      accepted.length > 0 && renderTile(formatNumber(accepted.length), "accepted"),
      inconclusiveCount > 0 && renderTile(formatNumber(inconclusiveCount), inconclusiveCount === 1 ? "inconclusive test" : "inconclusive tests", ".warn"),
      lines > 0 && renderTile(formatPercent(reached, lines), `${formatNumber(reached)} of ${formatCount(lines, packages ? "line" : "project line")} ${packages ? `of ${packages} ` : ""}ran`),
      renderTile(formatNumber(sum(tests, (test) => test.inputs.length)), `inputs, for ${formatCount(tests.length, "test")}`),
      renderTile(formatNumber(sum(tests, (test) => test.paths)), "distinct paths among them")),
    errors.length > 0 && html("h2", {}, "Left out"),
    errors.map((error) => html("div.card.problem", {}, html("code", {}, error))),
    html("h2", {}, "Findings"),
    findings.length ? groups.map(renderGroup) : html("div.card", {}, accepted.length ? "No saved input shows a new bug."
      : limits.length ? "No saved input is known to fail on a stock interpreter." : "No saved input fails."),
    accepted.length > 0 && html("h2", {}, "Accepted"),
    accepted.map(renderCollapsedFinding),
    limits.length > 0 && html("h2", {}, "Failures that may not happen on a stock interpreter"),
    limits.map(renderFinding),
    html("h2", {}, "Tests"),
    tests.map(renderTest),
    html("p.faint", {}, `Written by Chef ${version}.`));
}

const listGroups = (findings) => [...Map.groupBy(findings, (finding) => finding.group).values()];

/** Shows the first finding of a group, in full if the group is among the first few, and a line for each other. */
function renderGroup([first, ...others], index) {
  const FULL_GROUP_COUNT = 5;
  return html("section.group", {},
    index < FULL_GROUP_COUNT ? renderFinding(first) : renderCollapsedFinding(first),
    others.length > 0 && html("details.others", {},
      html("summary.faint", {}, `${formatCount(others.length, "more finding")} with the same cause`), others.map(renderCollapsedFinding)));
}

function renderCollapsedFinding(finding) {
  return html(finding.isAccepted ? "details.collapsed.accepted" : "details.collapsed", {},
    html("summary.clip", {},
      html("span.rank", {}, `#${finding.rank}`), html("b", {}, finding.headline[0]), html("span.faint", {}, ` · ${finding.frame.location}`),
      finding.reason && html("span.reason", {}, ` · ${finding.reason}`)),
    renderFinding(finding));
}

function renderFinding({ test, rank, reason, headline, limit, input, stack = [], cause, hashSeed, replay }) {
  const renderFrame = ({ location, file, line, source }) => html("div.frame", {},
    file < 0 ? html("span.faint", {}, location) : html("a", { href: `#source/${file}/${line}` }, location),
    html("code", {}, source));
  const renderRow = (name, ...content) => [html("dt", {}, name), html("dd", {}, ...content)];
  return html(limit ? "article.card.finding.limit" : "article.card.finding", {},
    rank && html("span.rank", { title: "Rank" }, `#${rank}`),
    html("h3", {}, headline.join("\n")),
    html("div.faint", {}, test.title, limit && ` · limit: ${limit}`, " · ", html("a", { href: `#tree/${test.index}/${input}` }, "its path in the tree")),
    html("dl", {},
      reason && renderRow("Accepted", reason),
      renderRow("Input", renderInput(test, input)),
      stack.length > 0 && renderRow("Traceback", stack.map(renderFrame)),
      cause && renderRow("Caused by", html("code", {}, cause.type), cause.stack?.map(renderFrame)),
      hashSeed && renderRow("Hash seed", hashSeed),
      renderRow("Replay", html("code.command", {}, replay))));
}

function renderTest(test) {
  const { search } = test;
  return html("article.card.test", {},
    html("div", {},
      html("h3", {}, test.title, test.isInconclusive && html("span.warn", {}, " · inconclusive")),
      html("div.faint", {}, `${test.engine} · ${formatCount(test.inputs.length, "input")} · `, html("a", { href: `#tree/${test.index}` }, formatCount(test.paths, "path"))),
      search ? [
        html("p.faint", {}, `The last search, ${new Date(search.ended).toLocaleString("en", { dateStyle: "medium", timeStyle: "short" })}:`),
        html("p.verdict", {}, search.verdict.join("\n")),
      ] : html("p.faint", {}, "No search has run in this copy of the project, so the inputs have no times.")),
    test.growth.length > 0 && renderChart(test));
}

/** Returns round numbers from 0 to at least `most`. */
function computeTicks(most, least) {
  const unit = 10 ** Math.floor(Math.log10(most / 5));
  const step = Math.max(least, [1, 2, 5, 10].find((factor) => factor * unit * 5 >= most) * unit);
  return Array.from({ length: Math.ceil(most / step) + 1 }, (_, i) => i * step);
}

function renderChart({ growth, search, inputs, findings }) {
  const width = 480, height = 170, left = 44, right = 20, top = 10, bottom = 22;
  const end = search ? Math.max(search.seconds, growth.at(-1)[0], 0.01) : inputs.length;
  const ys = computeTicks(growth.at(-1)[1], 1), xs = computeTicks(end, search ? 0.001 : 1).filter((tick) => tick <= end);
  const x = (time) => left + (time / end) * (width - left - right);
  const y = (lines) => height - bottom - (lines / ys.at(-1)) * (height - top - bottom);
  const getLineCountAt = (time) => growth.findLast(([then]) => then <= time)?.[1] ?? 0;
  const steps = `M${x(0)} ${y(0)}${growth.map(([time, lines]) => `H${x(time)}V${y(lines)}`).join("")}H${x(end)}`;
  const caption = `Lines reached ${search ? "over time" : "by number of inputs"}, libraries included: ${formatNumber(growth.at(-1)[1])}.`;
  return html("figure", {},
    svg("svg", { viewBox: `0 0 ${width} ${height}`, role: "img", "aria-label": caption },
      svg("path", { class: "area", d: `${steps}V${y(0)}Z` }),
      ys.map((tick) => svg("line", { x1: left, x2: x(end), y1: y(tick), y2: y(tick) })),
      ys.map((tick) => svg("text", { x: left - 8, y: y(tick) + 4, "text-anchor": "end" }, formatNumber(tick))),
      xs.map((tick) => svg("text", { x: x(tick), y: height - 5, "text-anchor": "middle" }, formatNumber(tick), search && " s")),
      svg("path", { class: "curve", d: steps }),
      findings.filter(isFinding).map(({ seconds, headline }) =>
        svg("circle", { cx: x(seconds), cy: y(getLineCountAt(seconds)), r: 4.5 }, svg("title", {}, headline[0])))),
    html("figcaption", {}, caption, findings.some(isFinding) && " A dot is a finding."));
}

// The source.

function renderSource(fileIndex, selectedLine) {
  const pickMostCovered = (best, file) => ((file.isUnderTest - best.isUnderTest || (file.origin === best.origin && file.reached - best.reached)) > 0 ? file : best);
  const shown = files[fileIndex] ?? (files.length > 0 && files.reduce(pickMostCovered));
  if (!shown) return html("div.card", {}, "No input ran any source.");
  const renderEntry = (file) => html("a", { href: `#source/${file.index}`, "aria-current": file === shown },
    html("span", {}, file.name), renderBar(file.reached / file.lines.size), html("span.faint", {}, formatPercent(file.reached, file.lines.size)));
  const list = ORIGINS.flatMap((name, origin) => {
    const group = files.filter((file) => file.origin === origin);
    return group.length ? [html("h3", {}, name, html("span", {}, formatPercent(...sumCoverage(group)))), ...group.map(renderEntry)] : [];
  });
  return html("div.source", {}, html("aside.card.files", {}, list), renderListing(shown, selectedLine));
}

function renderListing(file, selectedLine) {
  const raised = Map.groupBy(failures.filter((f) => isFinding(f) && f.frame.file === file.index), (f) => f.frame.line);
  const renderRow = (text, index) => {
    const at = index + 1, line = file.lines.get(at), findings = raised.get(at) ?? [];
    const className = findings.length ? ".raised" : !line ? "" : line.cases ? ".ran" : ".missed";
    return html(`div.line${className}${at === selectedLine ? ".chosen" : ""}`, {},
      html("span", {}, `${at}`),
      html("span", {}, line && (line.cases ? `${formatNumber(line.cases)}×` : "not run")),
      html("code", {}, text),
      line?.cases > 0 && html("a.clip",
        { href: `#tree/${line.test.index}/${line.input}`, title: [line.test.title, ...formatAssignments(line.test, line.input)].join("\n") },
        formatLiterals(line.test, line.input)),
      findings.map((f) => html("code.note", {}, `↑ ${f.headline[0]}, on ${formatLiterals(f.test, f.input)}`)));
  };
  return html("section.card.listing", {},
    html("div", {},
      html("h3", {}, file.name),
      html("div.faint", {}, `${formatNumber(file.reached)} of ${formatCount(file.lines.size, "line")} ran. `,
        file.source ? "Each shows how many inputs reach it, and one of them. Code that runs only on import is not counted." : "This file has no source to show.")),
    file.source?.map(renderRow));
}

// The execution tree. Only what is expanded is in the document.

/** Returns the root of a test's tree. */
function readTree(test) {
  const nodes = [], flat = test.tree;
  for (let i = 0; i < flat.length; i += 6) {
    nodes.push({ first: flat[i], last: flat[i + 1], depth: flat[i + 2], paths: flat[i + 3], input: flat[i + 4], children: flat[i + 5], failing: 0, parent: null });
  }
  let next = 1;
  test.leaves = new Map();
  for (const node of nodes) {
    node.children = nodes.slice(next, (next += node.children));
    for (const child of node.children) child.parent = node;
    if (node.children.length === 0) test.leaves.set(node.input, node);
  }
  for (const node of nodes.toReversed()) {
    if (node.children.length === 0 && isFinding(test.findings[test.failures[node.input]])) node.failing = 1;
    if (node.parent) node.parent.failing += node.failing;
  }
  return nodes[0];
}

function renderLocation(index) {
  const [fileIndex, line] = locations[index], file = files[fileIndex];
  if (!file) return [html("span.faint", {}, index ? "generated code" : "the end"), html("code")];
  return [
    html("a", { href: `#source/${fileIndex}/${line}`, title: file.name }, `${file.name.split("/").at(-1)}:${line}`),
    html("code.clip", {}, file.source?.[line - 1]?.trim()),
  ];
}

const listAncestors = (node) => {
  const chain = [];
  for (; node; node = node.parent) chain.push(node);
  return chain;
};

function renderTree(testIndex, selectedInput) {
  const test = tests[testIndex] ?? tests.find((other) => other.paths > 0);
  if (!test?.paths) return html("div.card", {}, "No input ran.");
  const root = (test.root ??= readTree(test)), view = html("div.card.branches");
  // Past this many levels the top of the tree scrolls out, so that rows keep their width.
  const LEVELS = 12;
  const expanded = new Set([root]);
  let chosen = test.leaves.get(selectedInput);

  function renderBranch(node, level) {
    const isLeaf = node.children.length === 0, failure = test.findings[test.failures[node.input]];
    const cells = [
      ...renderLocation(node.first),
      html("span.bad", {}, node.failing > 0 && (isLeaf ? "fails" : `${formatNumber(node.failing)} failing`)),
      html("span", {}, formatCount(node.paths, "path")),
      renderBar(node.paths / (node.parent ?? node).paths),
      html("code.clip.faint", { title: formatAssignments(test, node.input).join("\n") }, formatLiterals(test, node.input)),
    ];
    if (isLeaf) {
      return html("div", {}, html(node === chosen ? "div.way.chosen" : "div.way", {}, cells), (failure || node === chosen) && html("div.ending", {},
        node === chosen && renderInput(test, node.input), failure && html(failure.limit ? "code.faint" : "code.bad", {}, failure.headline[0])));
    }
    const renderChildren = () => html("div.ways", {},
      html("div.fork", {}, node.depth ? [`after ${formatCount(node.depth, "instruction")}, they fork at`, ...renderLocation(node.last)] : "they fork at once"),
      node.children.map((child) => renderBranch(child, level + 1)));
    const open = expanded.has(node) && level < LEVELS;
    const details = html("details", { open }, html("summary.way", {}, cells), open && renderChildren());
    details.addEventListener("toggle", () => {
      if (!details.open) return void expanded.delete(node);
      expanded.add(node);
      if (level >= LEVELS) showSubtree(listAncestors(node)[LEVELS / 2]);
      else if (details.children.length === 1) details.append(renderChildren());
    });
    return details;
  }

  function showSubtree(top) {
    const above = listAncestors(top).slice(1);
    const renderUpButton = (label, to) => html("button", { click: () => showSubtree(to) }, label);
    view.replaceChildren();
    fillElement(view, {}, [
      above.length > 0 && html("div.controls", {},
        renderUpButton(`↑ ${formatCount(above.length, "fork")} above`, above[Math.min(LEVELS / 2, above.length) - 1]), renderUpButton("To the root", root)),
      renderBranch(top, 0),
    ]);
  }

  function revealLeaf(leaf) {
    const chain = listAncestors((chosen = leaf) ?? root);
    for (const node of chain) expanded.add(node);
    showSubtree(chain[Math.min(LEVELS - 2, chain.length - 1)]);
  }

  function findInput({ target }) {
    const matches = [...test.leaves.values()].filter((leaf) => formatLiterals(test, leaf.input).includes(target.value));
    note.textContent = target.value && (matches.length ? `Showing the first of ${formatCount(matches.length, "path")}.` : "No path has such an input.");
    expanded.clear();
    revealLeaf(target.value ? matches.reduce((best, leaf) => (leaf.input < best.input ? leaf : best), matches[0]) : undefined);
  }

  const note = html("p.faint", { role: "status" }, !chosen && test.inputs[selectedInput] && `${formatLiterals(test, selectedInput)} takes the same path as another input, or did not run.`);
  for (const child of root.children) expanded.add(child);
  revealLeaf(chosen);
  return html("div", {},
    html("div.controls", {},
      html("select", { "aria-label": "Test", change: ({ target }) => (location.hash = `tree/${target.value}`) },
        tests.filter((other) => other.paths > 0).map((other) => html("option", { value: other.index, selected: other === test }, other.title))),
      html("input", { type: "search", placeholder: "Find an input", "aria-label": "Find an input", input: findInput }), note),
    html("p.faint", {}, "A path is the bytecode that one input runs. Each row is one branch of a fork: the line that comes next, the paths that take the branch, and an input that does."),
    test.search?.paths > test.paths && html("p.faint", {}, `These are the saved inputs. The last search met ${formatCount(test.search.paths, "path")}; --keep paths saves an input for each.`),
    view);
}

function renderRoute() {
  const [name, ...numbers] = location.hash.slice(1).split("/");
  const views = { overview: renderOverview, source: renderSource, tree: renderTree }, shown = Object.hasOwn(views, name) ? name : "overview";
  for (const link of document.querySelectorAll("nav a")) link.ariaCurrent = link.hash === `#${shown}` ? "page" : null;
  const listScroll = document.querySelector(".files")?.scrollTop ?? 0;
  document.querySelector("main").replaceChildren(views[shown](...numbers.map(Number)));
  document.querySelector(".files")?.scrollTo(0, listScroll);
  scrollTo(0, 0);
  document.querySelector(".chosen")?.scrollIntoView({ block: "center" });
}

addEventListener("hashchange", renderRoute);
renderRoute();
