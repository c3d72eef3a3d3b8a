// The countdown, local times, the wait for new HITs, and the talk with the task's frame.
const REFRESH_MS = 5000, URGENT_SECONDS = 60;
const all = selector => document.querySelectorAll(selector);

for (const timer of all("[data-seconds]")) {
  const end = Date.now() + 1000 * timer.dataset.seconds;
  const show = () => {
    const left = Math.max(0, Math.round((end - Date.now()) / 1000));
    const clock = `${Math.floor(left / 60)}:${String(left % 60).padStart(2, "0")}`;
    if (left < 2 * 3600) timer.textContent = left ? `${clock} left` : "Time is up";
    timer.classList.toggle("urgent", left < URGENT_SECONDS);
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

// Asking first keeps the page up while the market is down.
if (all("[data-refresh]").length) {
  setInterval(async () => {
    const page = await fetch("/").then(reply => reply.text()).catch(() => "");
    if (page.includes("<article")) location.replace("/");
  }, REFRESH_MS);
}

// The list of HITs shows all that are held, so the drafts of any others can go.
if (all("[aria-current][href='/']").length) {
  const held = [...all("a[href^='/work/']")].map(link => link.pathname.split("/").pop());
  Object.keys(localStorage).filter(key => /^3[A-Z0-9]{29}$/.test(key) && !held.includes(key))
    .forEach(key => localStorage.removeItem(key));
}

// A sandboxed task has no storage, so this page keeps its unsent answers for it (see drafts.js).
// The task can say anything, but at worst it gets itself reloaded: the server knows what was submitted.
const draft = document.querySelector("[data-draft]")?.dataset.draft;
const frame = document.querySelector("iframe");
if (draft) {
  const resume = () => {
    frame.contentWindow.focus();
    frame.contentWindow.postMessage({ draft: JSON.parse(localStorage.getItem(draft)) }, "*");
  };
  frame.addEventListener("load", resume);
  addEventListener("message", ({ source, data }) => {
    if (source !== frame.contentWindow) return;
    if (data?.draft) localStorage.setItem(draft, JSON.stringify(data.draft));
    if (!data?.submitted) return;
    const next = document.getElementById("next");
    if (next && !document.getElementById("last").checked) next.submit(); else location.reload();
    localStorage.removeItem(draft);
  });
  resume();
}
