// @ts-check
// Keeps the page up to date, sends its forms in place, and gives it keys. Every page also works without this.

/** @type {(selector: string, within?: ParentNode) => HTMLElement | null} */
const one = (selector, within = document) => within.querySelector(selector);
/** @type {(selector: string, within?: ParentNode) => HTMLElement[]} */
const all = (selector, within = document) => [.../** @type {NodeListOf<HTMLElement>} */ (within.querySelectorAll(selector))];
/** @type {(ms: number) => Promise<void>} */
const pause = (ms) => new Promise((resolve) => setTimeout(resolve, ms));
/** @type {(response: Response) => Promise<Document>} */
const parse = async (response) => new DOMParser().parseFromString(await response.text(), "text/html");
/** @type {(node: Node) => boolean} */
const holdsDraft = (node) => node instanceof Element && [...node.querySelectorAll("textarea")].some((box) => box.value.trim());

const [main, offline, tray] = all("#main, #offline, #tray");
const ITEMS = "#main .row, #main .item";

// The token leaves the address bar; the cookie that it earned takes over.
{
  const [here, base] = [new URL(location.href), new URL(document.baseURI).pathname];
  here.searchParams.delete("token");
  if (!here.pathname.startsWith(base)) here.pathname = base + here.pathname.slice(1);
  history.replaceState(null, "", here);
}

/** A node is only ever updated from one of the same identity, so no button comes to mean something else.
 * @type {(node: Node) => string} */
function identity(node) {
  if (!(node instanceof Element)) return node.nodeName;
  const tap = node.matches("form.tap") ? node.querySelector("button")?.value : "";
  return [node.nodeName, node.id, node.getAttribute("data-key"), node.classList[0], tap].join(" ");
}

/** Makes `old` like `fresh`, and leaves alone what the owner has typed, opened, focused or selected.
 * @type {(old: Node, fresh: Node) => void} */
function morph(old, fresh) {
  if (old.isEqualNode(fresh)) return;
  if (!(old instanceof Element && fresh instanceof Element)) return void (old.nodeValue = fresh.nodeValue);
  for (const name of new Set([...old.getAttributeNames(), ...fresh.getAttributeNames()])) {
    const value = fresh.getAttribute(name);
    if (name === "open" || name === "disabled" || value === old.getAttribute(name)) continue;
    if (value === null) old.removeAttribute(name);
    else old.setAttribute(name, value);
  }
  /** @type {Map<string, ChildNode[]>} */
  const spare = new Map();
  for (const child of [...old.childNodes].reverse()) {
    const same = spare.get(identity(child)) ?? [];
    spare.set(identity(child), same);
    same.push(child);
  }
  const wanted = [...fresh.childNodes].map((child) => {
    const match = spare.get(identity(child))?.pop();
    if (match) morph(match, child);
    return match ?? child;
  });
  for (const gone of [...spare.values()].flat()) {
    if (gone instanceof Element && holdsDraft(gone)) gone.classList.add("gone");
    else gone.remove();
  }
  let place = old.firstChild;
  for (const child of wanted) {
    while (place instanceof Element && place !== child && place.classList.contains("gone")) place = place.nextSibling;
    if (child === place) place = place.nextSibling;
    else old.insertBefore(child, place);
  }
}

let refreshes = 0;

async function refresh() {
  const turn = ++refreshes;
  const response = await fetch(location.href);
  if (response.status === 401) throw new Error("shut out");
  const page = await parse(response);
  if (turn !== refreshes) return;
  const focused = /** @type {HTMLElement} */ (document.activeElement);
  const focusedItem = all(ITEMS).findIndex((item) => item.contains(focused));
  const approvals = () => all(".decision > form button").map((button) => /** @type {const} */ ([button, button.getBoundingClientRect().top]));
  const before = new Map(approvals());
  for (const id of ["menu", "main"]) {
    const [old, fresh] = [document.getElementById(id), page.getElementById(id)];
    if (old && fresh) morph(old, fresh);
  }
  document.title = page.title;
  document.body.dataset.stamp = page.body.dataset.stamp ?? document.body.dataset.stamp;
  // An Approve that has just come under the pointer is not the one that was aimed at.
  for (const [button, top] of approvals()) {
    if (before.get(button) === top || button === focused) continue;
    button.setAttribute("disabled", "");
    setTimeout(() => button.removeAttribute("disabled"), 800);
  }
  if (focused.isConnected) focused.focus({ preventScroll: true });
  else if (focusedItem >= 0) focusItem(focusedItem);
}

/** A browser has few connections to one server, so only a page that is looked at waits for changes. */
async function follow() {
  while (document.body.dataset.stamp && !one("[data-still]")) {
    const hidden = new AbortController();
    document.onvisibilitychange = () => hidden.abort();
    if (document.hidden) {
      await new Promise((resolve) => (hidden.signal.onabort = resolve));
      continue;
    }
    try {
      const response = await fetch(`live?since=${document.body.dataset.stamp}`, { signal: hidden.signal });
      if (response.status === 401) throw new Error("shut out");
      if (!response.ok) throw new Error(response.statusText);
      const stamp = await response.text();
      if (stamp !== document.body.dataset.stamp) await refresh();
      offline.hidden = true;
    } catch (error) {
      if (hidden.signal.aborted) continue;
      const isShutOut = error instanceof Error && error.message === "shut out";
      await pause(1000);
      offline.textContent = isShutOut ? "The token has changed. Open the address that lodge web prints." : "Lodge does not answer. Trying again…";
      offline.hidden = false;
      await pause(2000);
    }
  }
}

let closing = 0;

/** @type {(answer: Element | string | null) => void} */
function show(answer) {
  clearTimeout(closing);
  if (answer === null) return tray.replaceChildren();
  const close = Object.assign(document.createElement("button"), { className: "close quiet", textContent: "×", ariaLabel: "Close" });
  close.onclick = () => show(null);
  tray.replaceChildren(answer, close);
  const isBrief = answer instanceof Element && !answer.matches(".failed") && !one("img, [download]", answer) && tray.offsetHeight < 190;
  if (isBrief) closing = setTimeout(() => tray.matches(":hover, :focus-within") || show(null), 10_000);
}

/** @type {WeakSet<HTMLFormElement>} */
const sending = new WeakSet();

document.addEventListener("submit", async (event) => {
  const form = /** @type {HTMLFormElement} */ (event.target);
  if (form.method !== "post") return;
  event.preventDefault();
  const box = form.querySelector("textarea");
  // An emptied box takes the next capture at once. Anything else would be the same request again.
  if (sending.has(form) && !box?.value) return;
  sending.add(form);
  const body = new URLSearchParams([...new FormData(form, event.submitter)].map(([name, value]) => [name, String(value)]));
  const typed = box?.value ?? "";
  if (box) box.value = "";
  const giveBack = () => box && (box.value = [typed, box.value].filter(Boolean).join("\n"));
  const slow = setTimeout(() => show("Working on it…"), 400);
  const answer = await fetch(form.action, { method: "POST", body }).then(parse).then((page) => page.getElementById("answer"), () => null);
  clearTimeout(slow);
  if (!answer || answer.matches(".failed")) giveBack();
  else form.closest("details")?.removeAttribute("open");
  show(answer ?? "Lodge did not answer, so this may not have been done.");
  await refresh().catch(() => {});
  sending.delete(form);
  const link = /** @type {HTMLAnchorElement | null} */ (answer && one("[data-next]", answer));
  const next = link && document.getElementById(link.dataset.next ?? "");
  if (next) {
    show(null);
    next.focus();
  } else if (link && !holdsDraft(main)) location.assign(link.href);
});

/** @type {(index: number) => void} */
function focusItem(index) {
  const items = all(ITEMS);
  const item = items[Math.max(0, Math.min(index, items.length - 1))];
  if (item) (one("a.title, .title a", item) ?? (item.matches(".item") ? item : one("button", item)))?.focus();
}

let lastKey = "";

document.addEventListener("keydown", (event) => {
  const target = /** @type {HTMLElement} */ (event.target);
  const afterG = lastKey === "g";
  lastKey = "";
  if (event.isComposing || event.altKey) return;
  if (event.key === "Escape") return target.matches("input, textarea") ? target.blur() : show(null);
  if (target instanceof HTMLTextAreaElement && event.key === "Enter" && !event.shiftKey) {
    event.preventDefault();
    return event.repeat ? undefined : target.form?.requestSubmit();
  }
  if (target.matches("input, textarea") || event.ctrlKey || event.metaKey) return;
  const at = all(ITEMS).findIndex((item) => item.contains(target));
  /** @type {(selector: string) => void} */
  const press = (selector) => void (at >= 0 && !event.repeat && one(selector, all(ITEMS)[at])?.click());
  /** @type {(selector: string, elsewhere: string) => void} */
  const reach = (selector, elsewhere) => (one(selector) ? one(selector)?.focus() : location.assign(new URL(elsewhere, document.baseURI)));
  /** @type {Record<string, () => void>} */
  const keys = {
    g: () => (lastKey = "g"),
    c: () => reach("#capture", "./#capture"),
    "/": () => reach("#query", "search"),
    j: () => focusItem(at + 1),
    k: () => focusItem(at - 1),
    x: () => press(".check"),
    s: () => press(".snooze"),
    u: () => one(".undo", tray)?.click(),
    "?": () => one("#keys")?.togglePopover(),
  };
  const act = afterG ? () => all("[data-go]").find((link) => link.dataset.go === event.key)?.click() : keys[event.key];
  if (act) {
    event.preventDefault();
    act();
  }
});

document.addEventListener("input", (event) => {
  const gone = /** @type {Element} */ (event.target).closest(".gone");
  if (gone && !holdsDraft(gone)) gone.remove();
});

document.addEventListener("click", (event) => {
  const target = /** @type {Element} */ (event.target);
  // By the second click of a double click, another item's button has moved under the pointer.
  if (event.detail > 1 && target.closest("form.tap")) return event.preventDefault();
  const details = target.closest("summary")?.closest("details");
  const box = details && !details.open && one("textarea", details);
  if (!box) return;
  event.preventDefault();
  details.open = true;
  box.focus();
});
one(".skip")?.addEventListener("click", () => main.focus());
one("#menu")?.scrollTo({ left: (one("#menu [aria-current]")?.offsetLeft ?? 0) - innerWidth / 2.5 });
if (location.hash === "#capture") one("#capture")?.focus();
follow();
localStorage.setItem("base", new URL(document.baseURI).pathname);
