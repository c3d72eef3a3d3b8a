{# A list's checks: whatever row the engine would drop is pointed out, and only a short list gives a reason. #}
{% include "names.js" %}

const known = new Map(), ticked = new Map();
const valuesOf = (node, selector, form) => known.get(node)
  || known.set(node, new Set(all(selector, node).map(item => form(item.textContent)))).get(node);
const offered = cell => valuesOf(cell.list, "option", label);
const placeOf = cell => cell.matches("[data-place], [list]") && (!cell.list || offered(cell).has(label(cell.value))) && label(cell.value);

{# Two entities may share a name if their places differ. Other cells, such as an address, don't tell them apart. #}
const isRepeat = (row, other) => fold(row[0].value) === fold(other[0].value)
  && !row.some((cell, at) => placeOf(cell) && placeOf(other[at]) && placeOf(cell) !== placeOf(other[at]));

{# While it is being typed, the start of a value will do. #}
const isOutside = cell => cell.list?.matches("[data-closed]") && label(cell.value) && !placeOf(cell)
  && !(cell === document.activeElement && [...offered(cell)].some(value => value.startsWith(label(cell.value))));

function problem(question, row, earlier) {
  const name = row[0], outside = row.find(isOutside);
  if (!name.value.trim()) return row.some(cell => cell.value.trim()) && [name, "This row needs a name."];
  if (isNoName(name.value)) return [name, "If you have no more names, leave this empty and tick the reason."];
  if (valuesOf(question, ".exclude li", fold).has(fold(name.value))) return [name, "We already have this one."];
  if (earlier.some(other => isRepeat(row, other))) return [name, "You have already given this one. If it is another, add to its name what sets it apart."];
  return outside && [outside, `That ${outside.parentNode.textContent} is not in the place that we ask about. Choose one from the list, or clear this row.`];
}

checkList = question => {
  const rows = names(question).map(name => all("input", name.closest("li")));
  rows.forEach((row, at) => {
    const [wrong, message = ""] = problem(question, row, rows.slice(0, at)) || [];
    row.forEach(cell => cell.setCustomValidity(cell === wrong ? message : ""));
    const item = row[0].closest("li");
    item.querySelector(".problem")?.remove();
    if (wrong) item.append(Object.assign(document.createElement("span"), { className: "problem", textContent: message }));
  });
  for (const reason of reasons(question)) {
    reason.disabled = isFull(question);
    reason.checked &&= !reason.disabled;
  }
  ticked.set(question, reasons(question).find(reason => reason.checked));
};

{# A second click or Space takes a reason back. #}
for (const question of questions) {
  for (const reason of reasons(question)) {
    const toggle = () => {
      reason.checked = ticked.get(question) !== reason;
      form.dispatchEvent(new Event("input", { bubbles: true }));
    };
    reason.addEventListener("click", toggle);
    reason.addEventListener("keyup", event => { if (event.key === " ") { event.preventDefault(); toggle(); } });
  }
}
