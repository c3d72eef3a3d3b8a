{# A list's checks: whatever row the engine would drop is pointed out, and only a short list gives a reason. #}
{% include "names.js" %}

const known = new Map(), ticked = new Map();
const valuesOf = (node, selector, form) => known.get(node)
  || known.set(node, new Set(all(selector, node).map(item => form(item.textContent)))).get(node);
const offered = cell => valuesOf(cell.list, "option", label);
const cellsOf = cell => all("input", cell.closest("li"));
const ruleOf = cell => cell.closest(".question").querySelector(`[data-cell="${cellsOf(cell).indexOf(cell)}"]`)?.dataset;
const tidy = text => text.trim().replace(/\s+/g, " ").toLowerCase();
const placeOf = cell => cell.matches("[data-place], [list]") && !ruleOf(cell) && (!cell.list || offered(cell).has(label(cell.value))) && label(cell.value);

{# Two entities may share a name if their places differ, or the fields that identify them. #}
const fullName = row => fold([row[0], ...row.filter(cell => "identifies" in (ruleOf(cell) || {}))].map(cell => cell.value).join(" "));
const isRepeat = (row, other) => fullName(row) === fullName(other)
  && !row.some((cell, at) => placeOf(cell) && placeOf(other[at]) && placeOf(cell) !== placeOf(other[at]));

{# While it is being typed, the start of a value will do. #}
const isOutside = cell => cell.list?.matches("[data-closed]") && label(cell.value) && !placeOf(cell)
  && !(cell === document.activeElement && [...offered(cell)].some(value => value.startsWith(label(cell.value))));

{# See orchestrator/fields.py. #}
function brokenRule(cell) {
  const rule = ruleOf(cell), text = tidy(cell.value);
  if (!rule) return;
  if (!text) return "needed" in rule && [cell, `This row needs its ${rule.column}.`];
  const fits = cell.list ? valuesOf(cell.list, "option", tidy).has(text) : new RegExp(`^(${rule.pattern || ".*"})$`).test(text);
  return !fits && [cell, `“${rule.column}” must be ${rule.wanted}.`];
}

function problem(question, row, earlier) {
  const name = row[0], outside = row.find(isOutside);
  if (!name.value.trim()) return row.some(cell => cell.value.trim()) && [name, "This row needs a name."];
  if (isNoName(name.value)) return [name, "If you have no more names, leave this empty and tick the reason."];
  if (valuesOf(question, ".exclude li", fold).has(fullName(row))) return [name, "We already have this one."];
  if (earlier.some(other => isRepeat(row, other))) return [name, "You have already given this one. If it is another, add to its name what sets it apart."];
  if (outside) return [outside, `That ${outside.parentNode.textContent} is not in the place that we ask about. Choose one from the list, or clear this row.`];
  return [...row.filter(cell => cell.value.trim()), ...row].map(brokenRule).find(Boolean);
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
