// A form marked data-keep is never reloaded, since a new page cannot be given the files that were chosen.
// Its answers are fetched, and the rest of the page is replaced around it.

const kept = document.querySelector("[data-keep]");
let question = null;
let latestRequest = 0;

async function load(url, body) {
  const request = ++latestRequest;
  const offline = document.getElementById("offline");
  setBusy(true);
  try {
    const response = await fetch(url, { method: body ? "POST" : "GET", body, headers: { Accept: "text/html" } });
    const page = new DOMParser().parseFromString(await response.text(), "text/html");
    if (request !== latestRequest) return;
    showAround(page);
    history.replaceState(null, "", url);
    offline.hidden = true;
  } catch {
    offline.hidden = false;
  } finally {
    if (request === latestRequest) setBusy(false);
  }
}

function setBusy(isBusy) {
  kept.ariaBusy = isBusy;
  for (const button of kept.querySelectorAll("button")) button.disabled = isBusy;
}

function showAround(page) {
  const main = page.querySelector("main");
  main.querySelector("[data-keep]")?.remove();
  while (kept.previousSibling) kept.previousSibling.remove();
  kept.before(...main.childNodes);
  // An error page does not know the clusters, so its header would offer none.
  if (page.querySelector("[data-submit-on-change]") && page.title === document.title) {
    document.querySelector("header.top").replaceWith(page.querySelector("header.top"));
  }
  showCopyButtons();
  keepDatesAndIdsWhole();
  offerOwnTimeZone();
}

async function send(event) {
  event.preventDefault();
  const body = new FormData(kept, event.submitter);
  // An import is never repeated unasked.
  question = body.get("action") === "import" ? null : body;
  await load(location.href, body);
  const main = document.querySelector("main");
  main.tabIndex = -1;
  main.focus({ preventScroll: true });
  scrollTo(0, 0);
}

async function changeScope(select) {
  const url = new URL(location.href);
  url.search = new URLSearchParams(new FormData(select.form));
  const ownChoice = kept.querySelector(`select[name=${select.name}]`);
  if (ownChoice) {
    ownChoice.value = select.value;
    question = null;
  }
  await load(url, question);
  document.querySelector(`header.top select[name=${select.name}]`)?.focus();
}

function acceptDrops(input) {
  const chosen = kept.querySelector("[data-chosen]");
  const identity = (file) => `${file.name} ${file.size} ${file.lastModified}`;

  function choose(files) {
    const all = new DataTransfer();
    for (const file of new Map(files.map((file) => [identity(file), file])).values()) all.items.add(file);
    input.files = all.files;
    chosen.querySelector("span").textContent = [...input.files].map((file) => file.name).join(", ");
    chosen.hidden = !files.length;
  }

  input.addEventListener("change", () => choose([...input.files]));
  chosen.querySelector("button").addEventListener("click", () => choose([]));
  kept.addEventListener("dragover", (event) => event.preventDefault());
  kept.addEventListener("drop", (event) => {
    if (!event.dataTransfer.files.length) return;
    event.preventDefault();
    choose([...input.files, ...event.dataTransfer.files]);
  });
}

kept?.addEventListener("submit", send);
kept?.querySelectorAll("[data-drop]").forEach(acceptDrops);
document.addEventListener("change", ({ target }) => {
  if (!target.form?.matches("[data-submit-on-change]")) return;
  if (kept) changeScope(target);
  else target.form.submit();
});
