// Added to a task's page, so that a reload loses no answers. The page around the frame keeps them.
(() => {
  const controls = () => [...document.querySelectorAll("input:not([type=hidden], [type=password]), textarea, select")];
  const property = control => (["radio", "checkbox"].includes(control.type) ? "checked" : "value");
  let edited = false;
  addEventListener("input", () => {
    edited = true;
    parent.postMessage({ draft: controls().map(control => control[property(control)]) }, "*");
  });
  addEventListener("message", ({ source, data }) => {
    const all = controls();
    if (source !== parent || edited || data?.draft?.length !== all.length) return;
    const changed = all.filter((control, index) => control[property(control)] !== data.draft[index]);
    all.forEach((control, index) => { control[property(control)] = data.draft[index]; });
    changed.forEach(control => control.dispatchEvent(new Event("input", { bubbles: true })));
  });
})();
