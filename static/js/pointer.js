// Makes a click reach the control that it was aimed at, while htmx updates the page.
"use strict";

{
  const CONTROLS = "main :is(button, .btn, input, select, textarea, summary, label)";
  // About the time that it takes to notice a change and hold back a click.
  const REACTION_MS = 600;
  const MAX_PADDING_PX = 240;
  const main = document.querySelector("main");
  let pointer = null;
  let pressed = false;
  let padding = 0;
  let updating = false;

  for (const type of ["pointermove", "pointerdown", "pointerup", "pointercancel"]) {
    document.addEventListener(type, (event) => {
      pressed = event.buttons === 1;
      pointer = event.pointerType === "mouse" ? [event.clientX, event.clientY] : null;
    });
  }
  document.documentElement.addEventListener("pointerleave", () => {
    pointer = null;
    pressed = false;
  });

  const pointedAt = () => (pointer && document.elementFromPoint(...pointer)?.closest(CONTROLS)) || null;
  const topOf = (element) => element.getBoundingClientRect().top;
  // A swap replaces elements, so a control is identified by its ID or by what it does.
  const keyOf = (control) =>
    control.id ||
    [
      control.tagName,
      control.form?.getAttribute("action"),
      ...["href", "formaction", "for", "name", "value"].map((name) => control.getAttribute(name)),
      control.querySelector("input")?.value ?? control.textContent,
    ].join();

  const pad = (pixels) => {
    padding = pixels;
    main.style.marginTop = pixels ? `${pixels}px` : "";
  };

  // Scrolls by a distance, and makes room where the page is too short for that.
  const scrollPage = (distance) => {
    const top = scrollY + distance;
    if (padding - top > MAX_PADDING_PX) return;
    if (top < 0) pad(padding - top);
    main.style.minHeight = `${top + innerHeight}px`;
    scrollTo({ top, behavior: "instant" });
  };

  // Called before an update. The microtask runs after it, and before the page is painted.
  const keepInPlace = ({ detail }) => {
    const byUser = ["click", "submit"].includes(detail.requestConfig?.triggeringEvent?.type);
    if (byUser || updating || !main) return;
    updating = true;
    const control = pointedAt();
    const key = control && keyOf(control);
    const top = control && topOf(control);
    queueMicrotask(() => {
      updating = false;
      if (control) {
        const [moved] = [...document.querySelectorAll(CONTROLS)]
          .filter((element) => element.offsetParent && keyOf(element) === key)
          .map((element) => topOf(element) - top)
          .sort((a, b) => Math.abs(a) - Math.abs(b));
        if (Math.abs(moved) >= 1) scrollPage(moved);
      } else if (padding && !pressed) {
        pad(0);
      }
      const arrived = pointedAt();
      if (arrived && keyOf(arrived) !== key) {
        arrived.animate({ pointerEvents: ["none", "none"] }, REACTION_MS);
      }
    });
  };
  document.addEventListener("htmx:beforeSwap", keepInPlace, true);
  // A failed request shows the offline notice, and the next good one hides it.
  document.addEventListener("htmx:afterRequest", keepInPlace, true);

  // Replacing a pressed element would lose its click. The next poll brings the same update.
  document.addEventListener("htmx:beforeSwap", ({ detail }) => {
    if (pressed && detail.requestConfig.elt.id === "live") detail.shouldSwap = false;
  });

  // The later clicks of a double or triple click, and a held key, may come from the page before.
  document.addEventListener("click", (event) => {
    if (event.detail > 1 && event.target.closest("[data-single-click]")) event.preventDefault();
  });
  document.addEventListener("keydown", (event) => {
    const repeated = event.repeat && event.key === "Enter";
    if (repeated && event.target.closest("[data-single-click]")) event.preventDefault();
  });
}
