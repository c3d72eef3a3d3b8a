// Added to a task's page, so that neither a reload nor a network cut loses answers.
// The page around the frame keeps them, and sends them.
(() => {
  const controls = () => [...document.querySelectorAll("input:not([type=hidden], [type=password]), textarea, select")];
  const property = control => (["radio", "checkbox"].includes(control.type) ? "checked" : "value");
  let edited = false, framed = false;
  addEventListener("input", () => {
    edited = true;
    parent.postMessage({ draft: controls().map(control => control[property(control)]) }, "*");
  });
  addEventListener("message", ({ source, data }) => {
    const all = controls();
    framed ||= source === parent && source !== window;
    if (source !== parent || edited || data?.draft?.length !== all.length) return;
    const changed = all.filter((control, index) => control[property(control)] !== data.draft[index]);
    all.forEach((control, index) => { control[property(control)] = data.draft[index]; });
    changed.forEach(control => control.dispatchEvent(new Event("input", { bubbles: true })));
  });
  addEventListener("submit", event => {
    const address = new URL(event.submitter?.getAttribute("formaction") ?? event.target.getAttribute("action") ?? "", location);
    if (!framed || event.defaultPrevented || !address.pathname.endsWith("/mturk/externalSubmit")) return;
    event.preventDefault();
    const fields = [...new FormData(event.target, event.submitter), ...address.searchParams];
    parent.postMessage({ send: fields.map(([name, value]) => [name, value.name ?? value]) }, "*");
  });
})();
