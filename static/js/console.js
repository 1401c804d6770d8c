// Conveniences only: every page works without this file.
"use strict";

const announce = (text) => {
  document.getElementById("announcer").textContent = text;
};

document.addEventListener("click", async (event) => {
  const button = event.target.closest("[data-copy]");
  if (!button) return;
  const source = document.getElementById(button.dataset.copy);
  try {
    await navigator.clipboard.writeText(source.textContent);
  } catch {
    // Plain HTTP has no clipboard, so select the text for the user to copy.
    getSelection().selectAllChildren(source);
    return;
  }
  announce("Copied");
  button.classList.add("is-copied");
  setTimeout(() => button.classList.remove("is-copied"), 1500);
});

// A slider and its number field move together.
document.addEventListener("input", ({ target }) => {
  const partner = target.dataset.sets
    ? document.getElementById(target.dataset.sets)
    : document.querySelector(`[data-sets="${CSS.escape(target.id)}"]`);
  if (partner) partner.value = target.value;
});

// Changes of state are announced; polls that change nothing are not.
const currentState = () => document.querySelector("[data-announce]")?.dataset.announce;
let announced = currentState();
document.addEventListener("htmx:afterSettle", () => {
  const state = currentState();
  if (state && state !== announced) announce(state);
  announced = state;
});

document.addEventListener("htmx:afterRequest", ({ detail }) => {
  if (detail.successful) document.getElementById("offline").hidden = true;
});
// An unchanged poll returns a stamp. Sending it back makes later polls cheaper.
document.addEventListener("htmx:afterRequest", ({ detail: { elt, xhr } }) => {
  const stamp = xhr.status === 204 && xhr.getResponseHeader("X-Live-Stamp");
  if (!stamp || elt.id !== "live") return;
  const headers = { ...JSON.parse(elt.getAttribute("hx-headers")), "X-Live-Stamp": stamp };
  elt.setAttribute("hx-headers", JSON.stringify(headers));
});
for (const failure of ["htmx:sendError", "htmx:responseError", "htmx:timeout"]) {
  document.addEventListener(failure, () => {
    document.getElementById("offline").hidden = false;
  });
}

document.addEventListener("change", ({ target }) => {
  if (target.matches("form[data-submits] select")) target.form.requestSubmit();
});

document.addEventListener("click", ({ target }) => {
  const selector = target.closest("[data-ticks]")?.dataset.ticks;
  if (!selector) return;
  const boxes = [...document.querySelectorAll(selector)];
  const tick = !boxes.every((box) => box.checked);
  for (const box of boxes) box.checked = tick;
});

// Lets the server show times in the reader's zone, unless they have chosen another.
if (!/(^|; )zone=/.test(document.cookie)) {
  const zone = encodeURIComponent(Intl.DateTimeFormat().resolvedOptions().timeZone);
  document.cookie = `zone=${zone}; path=/; samesite=lax; max-age=86400`;
}

// A double click sends a form once.
const sentAt = new WeakMap();
document.addEventListener("submit", (event) => {
  const form = event.target;
  if (form.method !== "post" || event.defaultPrevented) return;
  if (event.timeStamp - (sentAt.get(form) ?? -Infinity) < 1000) event.preventDefault();
  else sentAt.set(form, event.timeStamp);
});

// A menu stays open while a poll replaces it, and closes on a click elsewhere.
let openMenu;
document.addEventListener("htmx:beforeSwap", () => {
  openMenu = document.querySelector("[data-stays-open][open]")?.id;
});
document.addEventListener("htmx:afterSwap", () => {
  document.getElementById(openMenu)?.setAttribute("open", "");
});
document.addEventListener("click", ({ target }) => {
  for (const menu of document.querySelectorAll("[data-stays-open][open]")) {
    if (!menu.contains(target)) menu.open = false;
  }
});
