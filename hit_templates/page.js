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

  const plain = text => text.trim().toLowerCase().replace(/\s+/g, " ");
  const names = question => all(".entities label:first-child input", question);

  {# Two places may share a name, so a row repeats another only if all its cells do. #}
  function flagRepeats(question) {
    const had = new Set(all(".exclude li", question).map(item => plain(item.textContent)));
    const typed = new Set();
    for (const name of names(question)) {
      const cells = all("input", name.closest("li")).map(cell => plain(cell.value));
      const row = cells.join("\n");
      name.setCustomValidity(
        !cells[0] ? (cells.some(Boolean) ? "This row needs a name." : "")
        : had.has(cells[0]) ? "We already have this one."
        : typed.has(row) ? "You have already given this one." : "");
      typed.add(row);
    }
  }

  function answered(question) {
    if (question.querySelector(":invalid")) return false;
    if (!names(question).length) return true;
    return names(question).every(name => name.value.trim()) || !!question.querySelector(":checked");
  }

  function update() {
    questions.forEach(flagRepeats);
    const done = questions.filter(answered);
    done.forEach(question => question.classList.remove("missing"));
    form.querySelector("progress").value = done.length;
    const repeat = form.querySelector(".entities :invalid");
    say(repeat ? repeat.validationMessage : `${done.length} of ${questions.length} answered`);
  }

  let current;
  function select(question) {
    current = question;
    questions.forEach(other => other.classList.toggle("current", other === question));
  }

  function visit(question) {
    if (!question) return;
    select(question);
    const cell = question.querySelector(".entities :invalid") || names(question).find(name => !name.value);
    (cell || question).focus({ preventScroll: true });
    question.scrollIntoView({ block: question.offsetHeight < innerHeight - 160 ? "center" : "start" });
  }

  function advance() {
    const later = questions.slice(questions.indexOf(current) + 1);
    const next = [...later, ...questions].find(question => !answered(question));
    if (next) visit(next); else button.focus();
  }

  function choose(value) {
    const choice = current.querySelector(`[type=radio][value="${value}"]`);
    if (choice) { choice.click(); advance(); }
  }

  const step = by => visit(questions[questions.indexOf(current) + by]);
  const keys = { y: () => choose(1), n: () => choose(0), j: () => step(1), k: () => step(-1) };

  addEventListener("keydown", event => {
    if (event.ctrlKey || event.metaKey || event.altKey || event.repeat || event.isComposing) return;
    if (!event.target.matches("input:not([type=radio]), textarea, select")) {
      {# On a keyboard with no Latin letters, the key's position counts. #}
      const letter = /^[ -~]+$/.test(event.key) ? event.key : event.code.replace("Key", "");
      const action = keys[letter.toLowerCase()];
      if (action) { event.preventDefault(); action(); }
    } else if (event.key === "Enter" && event.target.matches("input")) {
      event.preventDefault();
      const controls = all("input, button", form);
      controls[controls.indexOf(event.target) + 1].focus();
    }
  });
  for (const type of ["focusin", "click"]) {
    form.addEventListener(type, event => select(event.target.closest(".question") || current));
  }
  form.addEventListener("input", update);
  form.addEventListener("submit", event => {
    const missing = questions.filter(question => !answered(question));
    if (missing.length || !live) event.preventDefault();
    if (missing.length) {
      missing.forEach(question => question.classList.add("missing"));
      visit(missing[0]);
      say(form.querySelector(".entities :invalid")?.validationMessage
        || `Please finish the ${missing.length > 1 ? missing.length + " questions" : "question"} outlined in red.`);
    } else if (!live) {
      say("All answered. This copy is for trying out, so nothing was sent.");
    }
  });
  select(questions[0]);
  update();
  focus();
})();
