// The countdown, local times, the wait for new HITs, and the talk with the task's frame.
const REFRESH_MS = 5000, SEND_MS = 30000, URGENT_SECONDS = 60;
const all = selector => document.querySelectorAll(selector);
const warn = id => all(".warning[id]").forEach(warning => { warning.hidden = warning.id !== id; });

for (const timer of all("[data-seconds]")) {
  const end = Date.now() + 1000 * timer.dataset.seconds;
  const show = () => {
    const left = Math.max(0, Math.round((end - Date.now()) / 1000));
    const clock = `${Math.floor(left / 60)}:${String(left % 60).padStart(2, "0")}`;
    if (left < 2 * 3600) timer.textContent = left ? `${clock} left` : "Time is up";
    timer.classList.toggle("urgent", left < URGENT_SECONDS);
    if (left) return;
    warn("time-up");
    all("iframe, [data-keep]").forEach(work => { work.inert = true; });
  };
  show();
  setInterval(show, 1000);
}

for (const time of all("time")) {
  time.textContent = new Date(time.dateTime).toLocaleString([], { dateStyle: "medium", timeStyle: "short" });
}

for (const form of all("[data-confirm]")) {
  form.addEventListener("submit", event => confirm(form.dataset.confirm) || event.preventDefault());
}

for (const button of all("[data-back]")) {
  if (history.length < 2) button.remove();
  button.addEventListener("click", () => history.back());
}

// A test's answers survive a reload.
for (const form of all("[data-keep]")) {
  const kept = new URLSearchParams(sessionStorage.getItem(form.dataset.keep) ?? "");
  for (const input of form.querySelectorAll("input:not([type=hidden])")) {
    if (input.type === "text") input.value = kept.get(input.name) ?? "";
    else input.checked = kept.getAll(input.name).includes(input.value);
  }
  form.addEventListener("input", () => sessionStorage.setItem(form.dataset.keep, new URLSearchParams(new FormData(form))));
}

// The site's reply, or nothing while the site is down or out of reach.
async function ask(address, options) {
  try {
    const reply = await fetch(address, { ...options, signal: AbortSignal.timeout(SEND_MS) });
    if (reply.status >= 500 || reply.status === 429) return null;
    return { ok: reply.ok, page: new DOMParser().parseFromString(await reply.text(), "text/html") };
  } catch {
    return null;
  }
}

// Asking first keeps the page up while the market is down.
for (const waiting of all("[data-refresh]")) {
  setInterval(async () => {
    const reply = await ask("/");
    if (reply && reply.page.querySelector("[data-refresh]")?.dataset.refresh !== waiting.dataset.refresh) location.replace("/");
  }, REFRESH_MS);
}

// The list of HITs shows all that are held, so the drafts of any others can go.
if (all("[aria-current][href='/']").length) {
  const held = [...all("a[href^='/work/']")].map(link => link.pathname.split("/").pop());
  Object.keys(localStorage).filter(key => /^3[A-Z0-9]{29}$/.test(key) && !held.includes(key))
    .forEach(key => localStorage.removeItem(key));
}

// A sandboxed task has no storage, so this page keeps its unsent answers for it, and sends them (see drafts.js).
// The task can say anything, but at worst it submits or reloads itself: the server knows what was submitted.
const draft = document.querySelector("[data-draft]")?.dataset.draft;
const frame = document.querySelector("iframe");
if (draft) {
  const resume = () => {
    frame.contentWindow.focus();
    frame.contentWindow.postMessage({ draft: JSON.parse(localStorage.getItem(draft)) }, "*");
  };
  const moveOn = () => {
    const next = document.getElementById("next");
    if (next && !document.getElementById("last").checked) next.submit(); else location.reload();
    localStorage.removeItem(draft);
  };
  let sending = false;
  const send = async fields => {
    const body = new URLSearchParams(fields);
    body.set("assignmentId", draft);
    warn(null);
    sending = true;
    const reply = await ask("/mturk/externalSubmit", { method: "POST", body });
    if (reply?.ok) return moveOn();
    sending = false;
    document.querySelector("#refused span").textContent = reply?.page.querySelector("[role=status]")?.textContent ?? "";
    warn(reply?.page.querySelector("[role=status]") ? "refused" : "unsent");
  };
  frame.addEventListener("load", resume);
  addEventListener("message", ({ source, data }) => {
    if (source !== frame.contentWindow) return;
    if (data?.draft) localStorage.setItem(draft, JSON.stringify(data.draft));
    if (data?.send && !sending) send(data.send);
    if (data?.submitted) moveOn();
  });
  resume();
}
