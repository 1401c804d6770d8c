// Keeps the step's values in its URL, so that the browser's Back shows them again, in the fields
// and in the summary alike.
"use strict";

function keepValuesInUrl({ currentTarget: form }) {
  const url = new URL(form.action);
  for (const [name, value] of new FormData(form)) {
    if (name !== "csrfmiddlewaretoken") url.searchParams.set(name, value);
  }
  history.replaceState(null, "", url);
}

for (const type of ["change", "submit"]) {
  document.getElementById("create").addEventListener(type, keepValuesInUrl);
}
// A page from the back-forward cache has its fields reset, but not its summary.
addEventListener("pageshow", ({ persisted }) => persisted && location.reload());
