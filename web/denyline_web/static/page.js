// Every page works without this. It adds copying, the reader's time zone, refreshing, and better line breaks.

const DATE_OR_INSTANCE_ID = /\b(\d{4}-\d\d-\d\d|i-[0-9a-f]{8,17})\b/;

// Browsers break a line at any hyphen, and CSS cannot forbid that. A non-breaking hyphen would spoil copying and searching.
function keepDatesAndIdsWhole() {
  for (const element of document.querySelectorAll("main *:not(svg *, pre, pre *, textarea, option, no-break)")) {
    for (const node of [...element.childNodes]) {
      if (node instanceof Text && DATE_OR_INSTANCE_ID.test(node.data)) node.replaceWith(withUnbrokenParts(node.data));
    }
  }
}

// One element holds all the parts, or each would be an item of a flex or grid parent.
function withUnbrokenParts(text) {
  const run = document.createElement("text-run");
  for (const [index, part] of text.split(DATE_OR_INSTANCE_ID).entries()) {
    const isMatch = index % 2 === 1;
    run.append(isMatch ? Object.assign(document.createElement("no-break"), { textContent: part }) : part);
  }
  return run;
}

function showCopyButtons() {
  for (const button of document.querySelectorAll("[data-copy]")) button.hidden = false;
}

async function copy(button) {
  const code = button.parentElement.querySelector("code");
  if (navigator.clipboard) {
    await navigator.clipboard.writeText(code.textContent);
  } else {
    // Browsers offer the clipboard only over HTTPS or on localhost.
    getSelection().selectAllChildren(code);
    document.execCommand("copy");
  }
  button.textContent = "Copied";
  setTimeout(() => (button.textContent = "Copy"), 1500);
}

function offerOwnTimeZone() {
  const select = document.querySelector("select[name=tz]");
  const zone = Intl.DateTimeFormat().resolvedOptions().timeZone;
  if (select && ![...select.options].some((option) => option.text === zone)) select.add(new Option(zone));
}

// The title as the server last gave it.
let freshTitle = document.title;

// `reason` is the id of the notice that says why the page is out of date, or null if it is not.
function showStaleness(reason) {
  for (const id of ["offline", "paused"]) document.getElementById(id).hidden = id !== reason;
  const shownAt = document.getElementById("as-of").textContent;
  for (const place of document.querySelectorAll("[data-shown-at]")) place.textContent = shownAt;
  document.title = reason ? `⚠ Out of date · ${freshTitle}` : freshTitle;
}

function showBlindSpots(page) {
  const shown = document.getElementById("blind-spots");
  const fresh = page.getElementById("blind-spots");
  // A screen reader would announce the same warning at each refresh.
  if (!shown.isEqualNode(fresh)) shown.replaceWith(fresh);
}

function isBeingSelected(main) {
  const selection = getSelection();
  return main.querySelector(".dragging") || (!selection.isCollapsed && selection.containsNode(main, true));
}

function replaceContent(main, page) {
  const opened = [...main.querySelectorAll("details[open] > summary")].map((summary) => summary.textContent);
  const focused = [...main.querySelectorAll("a, summary, button")].indexOf(document.activeElement);
  main.replaceChildren(...page.querySelector("main").childNodes);
  for (const summary of main.querySelectorAll("summary")) summary.parentElement.open = opened.includes(summary.textContent);
  showCopyButtons();
  keepDatesAndIdsWhole();
  main.querySelectorAll("a, summary, button")[focused]?.focus({ preventScroll: true });
}

async function refresh(main) {
  try {
    const response = await fetch(location.href, { headers: { Accept: "text/html" }, signal: AbortSignal.timeout(10000) });
    if (response.redirected) return location.reload();
    if (!response.ok) return showStaleness("offline");
    const page = new DOMParser().parseFromString(await response.text(), "text/html");
    showBlindSpots(page);
    freshTitle = page.title;
    if (isBeingSelected(main)) return showStaleness("paused");
    replaceContent(main, page);
    showStaleness(null);
  } catch {
    showStaleness("offline");
  }
}

showCopyButtons();
keepDatesAndIdsWhole();
offerOwnTimeZone();
document.addEventListener("click", (event) => event.target.matches("[data-copy]") && copy(event.target));
const refreshing = document.querySelector("[data-refresh]");
if (refreshing) {
  setInterval(() => refresh(refreshing), refreshing.dataset.refresh * 1000);
  // Browsers slow or stop the timers of a hidden tab.
  document.addEventListener("visibilitychange", () => document.hidden || refresh(refreshing));
}
