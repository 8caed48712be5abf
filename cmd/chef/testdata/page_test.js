// Uses the page of page_test.go as a reader would, and leaves the list of problems in an output element.
// It is put into a script element, so it escapes the markup that would end one.
const problems = [];
addEventListener("error", (event) => problems.push(event.message));
const all = (selector) => [...document.querySelectorAll(selector)];
const one = (selector) => document.querySelector(selector);
const next = (target, name) => new Promise((resolve) => target.addEventListener(name, resolve, { once: true }));

function expect(what, actual, expected) {
  if (actual !== expected) problems.push(`${what}: got ${JSON.stringify(actual)}, expected ${JSON.stringify(expected)}`);
}

async function follow(link) {
  link.click();
  await next(window, "hashchange");
  expect("elements made of text", all("img, h1 b, main script").length, 0);
}

async function visitViews() {
  const markup = "<\/script><img src=x>";
  expect("title", document.title, "<b>my café · Chef report");
  expect("figures", all(".tiles b").map((b) => b.textContent).join(" "), "1 87% 32,769 32,769");
  expect("message", one(".finding h3").textContent, `error: \x3c!--<script>\\x1b[31m\\x00\\255 é ${markup}`);
  expect("input", all(".finding .input")[1].textContent, `text = "${markup}"`);
  expect("test", one(".test h3").textContent, `<img>_test.lua::${markup}`);
  expect("a curve is drawn", one(".curve").getBBox().height > 50, true);

  await follow(one(".frame a"));
  expect("first line", one(".line code").textContent, 'local chef = require "chef"');
  expect("raising line", one(".line.raised.chosen code").textContent.endsWith(`-- ${markup}`), true);
  expect("lines not run", all(".line.missed code").map((code) => code.textContent.trim()).join(), 'return "unreached"');
  const increment = all(".line")[9];
  expect("cases of a line", increment.children[1].textContent, "32,767×");
  expect("input of a line", increment.querySelector("a").textContent, '1, ""');

  await follow(increment.querySelector("a"));
  expect("the input's leaf", one(".way.chosen > :last-child").textContent, '1, ""');

  await follow(one("nav a[href='#tree']"));
  expect("paths at the root", one(".way").textContent.includes("1 failing32,769 paths"), true);
  expect("first fork", one(".fork a").textContent, "<img>_test.lua:4");
  // Each fork halves the paths. Going down takes the view past its deepest level.
  for (let paths = 1 << 14; paths > 1; paths /= 2) {
    const summary = all("summary").find((row) => row.querySelector(":scope > span:nth-of-type(2)").textContent === `${paths.toLocaleString("en")} paths`);
    if (summary.parentNode.open) continue;
    const toggled = next(summary.parentNode, "toggle");
    summary.click();
    await toggled;
    expect("the tree stays small", all(".way").length < 60, true);
  }
  expect("leaves", all("div.way").length, 2);
  all("button").find((button) => button.textContent === "To the root").click();
  expect("back at the root", one(".way").textContent.includes("32,769 paths"), true);

  one("input").value = "31415";
  one("input").dispatchEvent(new Event("input"));
  expect("found", one(".way.chosen > :last-child").textContent, '31415, ""');
  expect("requests", performance.getEntriesByType("resource").length, 0);
}

async function visitTriage() {
  const getTexts = (selector) => all(selector).filter((node) => node.checkVisibility()).map((node) => node.textContent).join(" | ");
  expect("figures", getTexts(".tiles .card:nth-child(-n+3)"), "3new findings, in 2 groups | 1accepted | 83%5 of 6 lines of pkg ran");
  expect("ranks shown", getTexts(".rank"), "#1 | #2 | #4");
  expect("inputs shown", getTexts(".input"), "n = 2 | n = 1");
  one(".others > summary").click();
  expect("ranks with the group open", getTexts(".rank"), "#1 | #3 | #2 | #4");
  one(".others .collapsed > summary").click();
  expect("inputs with a member open", getTexts(".input"), "n = 2 | n = 3 | n = 1");
  expect("reason", getTexts(".accepted .reason"), " · <img src=x>");
  expect("elements made of text", all("img").length, 0);
  await follow(one("nav a[href='#source']"));
  expect("the file shown first", one(".listing h3").textContent, "pkg.lua");
}

async function run(visit) {
  await visit().catch((error) => problems.push(error.stack));
  document.body.replaceChildren(Object.assign(document.createElement("output"), { textContent: JSON.stringify(problems) }));
}
