{# Type-ahead, as ARIA's combobox. It searches the codebook on the page: labels first, then definitions and examples. #}
const found = Object.assign(document.createElement("div"), { id: "found", role: "listbox", ariaLabel: "Answers" });
const plain = text => text.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase().trim();
const codes = box => all("#codebook dl").filter(list => list.dataset.variable === box.dataset.variable)
  .flatMap(list => all("dt", list)).map(term => [term.textContent, [...term.nextSibling.childNodes].map(part => part.textContent).filter(Boolean).join(" · ")]);
const boxes = all("[role=combobox]");

function search(box, typed) {
  const words = plain(typed).split(/\s+/), has = text => words.every(word => plain(text).includes(word));
  const rank = ([label, about]) => [label === typed, plain(label) === plain(typed), plain(label).startsWith(plain(typed)), has(label), has(`${label} ${about}`)].indexOf(true);
  const ranked = codes(box).map(code => [rank(code), ...code]).filter(([at]) => at >= 0).sort(([a], [b]) => a - b);
  found.replaceChildren(...ranked.map(([, label, about], at) => {
    const option = Object.assign(document.createElement("div"), { id: `found${at}`, role: "option", dir: "auto", onclick: () => take(box, label) });
    option.append(label, Object.assign(document.createElement("small"), { textContent: about }));
    return option;
  }));
  if (!ranked.length) { shut(box); return say("No answer has those words."); }
  box.closest(".variable").append(found);
  box.ariaExpanded = true;
  box.setAttribute("aria-controls", "found");
  found.scrollIntoView({ block: "nearest" });
  point(box, typed.trim() ? found.firstChild : null);
}
function point(box, option) {
  [...found.children].forEach(each => { each.ariaSelected = each === option; });
  box.setAttribute("aria-activedescendant", option?.id || "");
  option?.scrollIntoView({ block: "nearest" });
}
function shut(box) {
  found.remove();
  box.ariaExpanded = false;
  ["aria-controls", "aria-activedescendant"].forEach(name => box.removeAttribute(name));
}
function take(box, label) {
  box.value = label;
  shut(box);
  select(box.closest(".question"));
  box.dispatchEvent(new Event("input", { bubbles: true }));
  advance();
}

checkCodes = () => {
  for (const box of boxes) {
    const fits = box.value && (box.value === box.nextElementSibling?.value || codes(box).some(([label]) => label === box.value));
    box.setCustomValidity(fits ? "" : "Choose from the list.");
  }
  for (const question of questions) all(".variable", question).forEach(part => part.classList.toggle("next", part === openPart(question)));
};
addEventListener("input", ({ target, isTrusted }) => isTrusted && boxes.includes(target) && search(target, target.value));
found.onmousedown = event => event.preventDefault();
for (const box of boxes) {
  box.onclick = () => search(box, box.validity.valid ? "" : box.value);
  box.onblur = () => shut(box);
  box.nextElementSibling?.addEventListener("click", event => take(box, event.target.value));
  box.onkeydown = event => {
    const pointed = found.isConnected && found.querySelector("[aria-selected=true]");
    if (event.isComposing || !["ArrowDown", "ArrowUp", "Enter", "Escape"].includes(event.key)) return;
    event.preventDefault();
    event.stopPropagation();
    if (event.key === "Escape") shut(box);
    else if (event.key === "Enter" && pointed) pointed.click();
    else if (event.key === "Enter" && box.validity.valid) take(box, box.value);
    else if (!found.isConnected) box.click();
    else if (event.key === "ArrowDown") point(box, pointed?.nextSibling || found.firstChild);
    else if (event.key === "ArrowUp") point(box, pointed?.previousSibling || found.lastChild);
  };
}
for (const key of "123456789") keys[key] = () => choose(key);
openPart(questions[0]).querySelector("[role=combobox]")?.focus({ preventScroll: true });
