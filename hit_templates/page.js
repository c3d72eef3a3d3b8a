{# MTurk's form protocol, the keyboard, and no submitting with a question unanswered.
   The page runs in a sandboxed frame, so it uses no cookies, storage or dialogs. #}
(() => {
  const all = (selector, root = document) => [...root.querySelectorAll(selector)];
  const form = document.getElementById("mturk_form");
  const button = document.getElementById("submitButton");
  const questions = all(".question");
  const say = text => { document.getElementById("progress").textContent = text; };
  const query = new URLSearchParams(location.search);
  const assignment = query.get("assignmentId");
  const site = (query.get("turkSubmitTo") || "").replace(/\/+$/, "");

  {% if codebook %}
    const panel = document.getElementById("codebook"), packed = panel?.querySelector("[data-packed]");
    if (panel) panel.open = innerWidth >= 1000;
    if (packed) {
      const bytes = new Blob([Uint8Array.from(atob(packed.dataset.packed), letter => letter.charCodeAt(0))]);
      new Response(bytes.stream().pipeThrough(new DecompressionStream("deflate"))).text().then(markup => {
        packed.innerHTML = markup;  {# escaped before it was packed #}
        form.dispatchEvent(new Event("change"));
      });
    }
  {% endif %}
  if (assignment === "ASSIGNMENT_ID_NOT_AVAILABLE") {
    all("fieldset, input, button").forEach(control => { control.disabled = true; });
    say("This is a preview. Accept the HIT to answer.");
    return;
  }
  const live = assignment && /^https?:\/\//.test(site);
  if (live) {
    form.elements.assignmentId.value = assignment;
    form.action = site + "/mturk/externalSubmit";
  }

  const names = question => all(".entities label:first-child input", question);
  const reasons = question => all("[name$=_end][type=radio]", question);
  const isFull = question => names(question).length > 0 && names(question).every(name => name.value.trim());
  const choice = (question, key) => question.querySelector(`[data-key="${key}"]`)
    || question.querySelector(`[type=radio][value="${"ny".indexOf(key)}"]:not([data-key])`);
  const isChosen = question => ["y", "n"].some(key => choice(question, key)?.checked);
  const rowProblem = () => form.querySelector(".entities :invalid")?.validationMessage.replace(/\. .*/, ".");
  let checkList = () => {}, checkCodes = () => {};
  {% if items | selectattr("kind", "eq", "enumerate") | list %}
    {% include "list.js" %}

  {% endif %}

  function answered(question) {
    if (question.querySelector(":invalid")) return false;
    if (names(question).length) return isFull(question) || !!question.querySelector(":checked");
    return !choice(question, "y") || !!question.querySelector(":checked");
  }

  {# Y and N answer the outlined question. That is an answered one only if the worker `aimed` at it, with J, K or Tab. #}
  let current, aimed;
  function select(question, byKey = false) {
    [current, aimed] = [question, byKey];
    questions.forEach(other => other.classList.toggle("current", other === question));
  }
  const unanswered = from => [...questions.slice(Math.max(0, questions.indexOf(from))), ...questions].find(question => !answered(question));

  {# Of a question's variables, the one that a key answers. #}
  function openPart(question) {
    const parts = all(".variable", question);
    return parts.find(part => aimed && part.contains(document.activeElement))
      || parts.find(part => part.querySelector(":invalid")) || parts[0] || question;
  }

  function update() {
    checkCodes();
    questions.forEach(checkList);
    const done = questions.filter(answered);
    done.forEach(question => {
      question.classList.remove("missing");
      question.querySelector(".needed")?.classList.remove("needed");
    });
    if (!aimed) select(unanswered(current));
    form.querySelector("progress").value = done.length;
    say(rowProblem() || `${done.length} of ${questions.length} answered`);
  }

  function visit(question, byKey) {
    if (!question) return;
    const cell = question.querySelector(".entities :invalid") || names(question).find(name => !name.value)
      || !byKey && openPart(question).querySelector("[role=combobox]");
    (cell || question).focus({ preventScroll: true });
    select(question, byKey);
    question.scrollIntoView({ block: question.offsetHeight < innerHeight - 160 ? "center" : "start" });
    if (cell) cell.scrollIntoView({ block: "nearest" });
    else if (openPart(question) !== question) openPart(question).scrollIntoView({ block: "nearest" });
  }

  {# A short list is led to its reasons, never to its empty rows. #}
  function askWhy(question) {
    const [reason] = reasons(question), box = reason.closest(".reasons") || reason;
    reason.focus({ preventScroll: true });
    box.classList.add("needed");
    box.scrollIntoView({ block: "center" });
    say("A short list is fine. Just tick the reason.");
  }
  const needsReason = question => reasons(question).length && !answered(question) && !question.querySelector(":invalid");

  const advance = () => current ? visit(current) : button.focus();

  function choose(key) {
    update();
    if (!current) return say("All answered. Press K to go back and change an answer.");
    const { top, bottom } = current.getBoundingClientRect();
    const inSight = bottom > 0 && top < innerHeight - 100;
    if (inSight && (aimed || !isChosen(current))) choice(openPart(current), key)?.click();
    if (inSight) advance(); else visit(current, aimed);
  }

  const step = by => visit(questions[(current ? questions.indexOf(current) : questions.length) + by], true);
  const keys = { y: () => choose("y"), n: () => choose("n"), 0: () => choose("0"), j: () => step(1), k: () => step(-1) };

  addEventListener("keydown", event => {
    if (event.ctrlKey || event.metaKey || event.altKey || event.repeat || event.isComposing) return;
    if (!event.target.matches("input:not([type=radio], [type=checkbox]), textarea, select")) {
      {# On a keyboard with no Latin letters, the key's position counts. #}
      const letter = /^[ -~]+$/.test(event.key) ? event.key : event.code.replace("Key", "");
      const action = keys[letter.toLowerCase()] || keys[event.code.replace("Digit", "")];
      if (action) { event.preventDefault(); action(); }
      else if (event.key === "Enter" && reasons(form).includes(event.target)) {
        event.preventDefault();
        if (answered(event.target.closest(".question"))) advance();
      }
    } else if (event.key === "Enter" && event.target.matches("input")) {
      event.preventDefault();
      const question = event.target.closest(".question"), controls = all("input:enabled, button", form);
      const isEnd = question && names(question).includes(event.target) && !event.target.value.trim();
      if (!isEnd) controls[controls.indexOf(event.target) + 1].focus();
      else if (needsReason(question)) askWhy(question);
      else advance();
    }
  });
  addEventListener("keyup", event => {
    const question = event.key === "Tab" && event.target.closest(".question");
    if (question) select(question, true);
  });
  for (const type of ["focusin", "click"]) {
    form.addEventListener(type, event => select(unanswered(event.target.closest(".question") || current)));
  }
  all(".image").forEach(image => image.addEventListener("click", () => image.classList.toggle("enlarged")));
  for (const note of all(".note")) {
    note.ontoggle = () => note.open && note.lastChild.focus();
    note.oninput = () => { note.open = true; };  {# as when the market brings a draft back #}
    note.lastChild.onkeydown = event => {
      if (event.key === "Enter" && !event.isComposing) { event.preventDefault(); event.stopPropagation(); advance(); }
    };
  }
  for (const type of ["input", "change"]) form.addEventListener(type, update);
  addEventListener("pageshow", update);
  form.addEventListener("submit", event => {
    update();
    const missing = questions.filter(question => !answered(question));
    if (missing.length || !live) event.preventDefault();
    if (missing.length) {
      missing.forEach(question => question.classList.add("missing"));
      visit(missing[0]);
      say(rowProblem() || `Please finish the ${missing.length > 1 ? missing.length + " questions" : "question"} outlined in red.`);
      if (needsReason(missing[0])) askWhy(missing[0]);
    } else if (!live) {
      say("All answered. This copy is for trying out, so nothing was sent.");
    }
  });
  focus();
  {% if codebook %}
    {% include "codebook.js" %}

  {% endif %}
  update();
})();
