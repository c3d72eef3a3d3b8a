{# The next few items are held here, so that none waits for the server. Requests go out one at a time, in order. #}
(() => {
  const $ = id => document.getElementById(id);
  const make = (tag, properties, ...children) => {
    const element = Object.assign(document.createElement(tag), properties);
    element.append(...children);
    return element;
  };
  const KEYS = { Yes: "y", No: "n" }, MOST_BUTTONS = 9, POLL_MS = 700;
  const queues = [...document.querySelectorAll("[data-queue]")];
  let queue = queues[0].dataset.queue, current = null, ahead = [], history = [], keys = {};
  let requests = Promise.resolve(), unsaved = 0, passed = new Set(), exhausted = false;

  function send(path, body) {
    const reply = requests.then(async () => {
      const response = await fetch(path, { method: "POST", body: JSON.stringify(body), keepalive: true })
        .catch(() => { throw new Error("The review has been closed. Run `orchestrator review` again to go on."); });
      if (!response.ok) throw new Error(await response.text());
      return response.json();
    });
    requests = reply.catch(() => {});
    return reply;
  }
  const complain = text => { $("problem").textContent = text; };

  function button(answer, at, item) {
    const key = KEYS[answer] || String(at + 1), choose = () => decide({ label: answer });
    keys[key] = choose;
    const pressed = item.label === null ? {} : { className: "plain", ariaPressed: item.label === answer };
    return make("button", { onclick: choose, ...pressed }, answer, make("kbd", {}, key.toUpperCase()));
  }

  function typeAhead(item) {
    const onkeydown = ({ key, target }) => {
      const typed = target.value.trim().toLowerCase(), fits = test => item.answers.filter(a => test(a.toLowerCase()));
      const [answer, other] = fits(a => a === typed).length ? fits(a => a === typed) : fits(a => a.includes(typed));
      if (key === "Enter" && answer && !other) decide({ label: answer });
    };
    const input = make("input", { ariaLabel: "Label", placeholder: item.label || "Type a label, then Enter", onkeydown });
    input.setAttribute("list", "labels");
    return [input, make("datalist", { id: "labels" }, ...item.answers.map(value => make("option", { value })))];
  }

  function show(item) {
    current = item || null;
    keys = { s: () => decide({ skip: true }), u: undo };
    if (item) $("item").innerHTML = item.card;  {# escaped by the server #}
    else $("item").textContent = exhausted ? "Nothing is left in this queue." : "Choosing the next items…";
    const many = item && item.answers.length > MOST_BUTTONS;
    $("answers").replaceChildren(...!item ? [] : many ? typeAhead(item) : item.answers.map((a, at) => button(a, at, item)));
    if (many) $("answers").firstChild.focus();
    [$("skip").disabled, $("undo").disabled] = [!item, !history.length];
  }

  async function save(item, change) {
    unsaved++;
    try {
      update(await send("label", { ref: item.ref, queue, ...change }));
      complain("");
    } catch (error) {
      complain(`That was not saved. ${error.message}`);
      history = history.filter(each => each !== item);
      bring(item);
    } finally { unsaved--; }
  }

  function bring(item) {
    passed.delete(item.ref);
    ahead = [current, ...ahead].filter(each => each && each.ref !== item.ref);
    show(item);
  }

  function decide(change) {
    const item = current;
    if (!item) return;
    history.push(item);
    passed.add(item.ref);
    show(ahead.shift());
    save(item, change);
  }

  function undo() {
    const item = history.pop();
    if (!item) return;
    bring(item);
    save(item, { label: item.label });
  }

  function update(state) {
    if (state.queue === queue) {
      ahead = state.items.filter(item => item.ref !== current?.ref && !passed.has(item.ref));
      exhausted = state.exhausted;
      if (!current) show(ahead.shift());
    }
    $("count").textContent = state.count;
    $("advice").textContent = state.advice;
    const rows = $("figures").tBodies[0];
    $("figures").hidden = !state.figures.length;
    while (rows.rows.length > state.figures.length) rows.deleteRow(-1);
    state.figures.forEach(({ title, interval, bar: [low, high] }, at) => {
      const range = make("span", { className: "range" }, make("i"));
      const row = rows.rows[at] || rows.appendChild(make("tr", {}, make("td"), make("td"), make("td", {}, range)));
      [row.cells[0].textContent, row.cells[1].textContent] = [title, interval];
      Object.assign(row.querySelector("i").style, { marginLeft: `${100 * low}%`, width: `${100 * (high - low)}%` });
    });
  }

  const refresh = () => send("state", { queue }).then(update, error => { $("problem").textContent ||= error.message; });
  const poll = () => refresh().then(() => setTimeout(poll, current ? POLL_MS : POLL_MS / 7));
  const markQueue = () => queues.forEach(each => { each.ariaPressed = each.dataset.queue === queue; });
  queues.forEach(each => each.onclick = () => {
    [queue, ahead, exhausted] = [each.dataset.queue, [], false];
    markQueue();
    show(null);
    refresh();
  });
  $("skip").onclick = () => keys.s();
  $("undo").onclick = undo;
  $("find").onsubmit = event => {
    event.preventDefault();
    send("find", { ids: new FormData(event.target).getAll("id") }).then(item => {
      complain("");
      bring(item);
      document.activeElement.blur();
      scrollTo(0, 0);
    }, error => complain(error.message));
  };
  addEventListener("keydown", event => {
    if (event.ctrlKey || event.metaKey || event.altKey || event.repeat || event.target.matches("input")) return;
    {# On a keyboard with no Latin letters, the key's position counts. #}
    const key = /^[ -~]+$/.test(event.key) ? event.key : event.code.replace(/Key|Digit/, "");
    if (keys[key.toLowerCase()]) { event.preventDefault(); keys[key.toLowerCase()](); }
  });
  addEventListener("beforeunload", event => { if (unsaved) event.preventDefault(); });
  markQueue();
  show(null);
  poll();
})();
