// Keyboard shortcuts. An element with data-key names what its key clicks or focuses.
"use strict";

document.addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey || event.isComposing) return;
  if (event.target.matches("textarea, select, input:not([type=checkbox], [type=radio])")) {
    if (event.key === "Escape") event.target.blur();
    return;
  }
  if (event.repeat) return;
  const binding = document.querySelector(`[data-key="${CSS.escape(event.key)}"]`);
  if (!binding) return;
  const { clicks, focuses } = binding.dataset;
  const target = [...document.querySelectorAll(clicks ?? focuses)].find((element) => element.offsetParent);
  if (!target) return;
  event.preventDefault();
  if (clicks) target.click();
  else target.focus();
});
