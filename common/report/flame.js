// @ts-check
"use strict";
(() => {
  /** @typedef {{group: Element, rect: Element, label: Element, tooltip: string, name: string,
   *             start: number, end: number, y: number}} Box */

  /** @type {(id: string) => Element} */
  const byId = id => /** @type {Element} */ (document.getElementById(id));
  /** @type {(element: Element, attribute: string) => number} */
  const numberOf = (element, attribute) => Number(element.getAttribute(attribute));

  const frames = byId("frames");
  const characterWidth = numberOf(frames, "data-character-width");
  const padding = numberOf(frames, "data-padding");
  const hint = byId("details").textContent;

  /** Each comes before its children. @type {Box[]} */
  const boxes = Array.from(frames.children, group => {
    const [title, rect, label] = Array.from(group.children);
    const tooltip = title.textContent || "";
    const name = tooltip.slice(0, tooltip.lastIndexOf(" ("));
    const start = numberOf(group, "data-start");
    const end = start + numberOf(group, "data-count");
    return {group, rect, label, tooltip, name, start, end, y: numberOf(rect, "y")};
  });
  const boxOfGroup = new Map(boxes.map(box => [box.group, box]));
  const root = boxes[0];
  const left = numberOf(root.rect, "x");
  const fullWidth = numberOf(root.rect, "width");
  // Fractional counts do not add up exactly.
  const slack = root.end * 1e-9;
  let focus = root;
  let query = "";

  /** @type {(box: Box, x: number, width: number) => void} */
  function place(box, x, width) {
    const room = Math.floor((width - 2 * padding) / characterWidth);
    const characters = room > 0 ? Array.from(box.name) : [];
    box.rect.setAttribute("x", x.toFixed(2));
    box.rect.setAttribute("width", width.toFixed(2));
    box.label.setAttribute("x", (x + padding).toFixed(2));
    box.label.textContent = characters.length <= room ? characters.join("") :
                            room >= 3 ? characters.slice(0, room - 1).join("") + "…" : "";
  }

  /** @type {() => void} */
  function offerReset() {
    byId("reset").classList.toggle("hidden", focus === root && !query);
  }

  /** @type {(target: Box) => void} */
  function zoom(target) {
    const scale = fullWidth / (target.end - target.start);
    focus = target;
    for (const box of boxes) {
      const overlaps = box.start < target.end - slack && box.end > target.start + slack;
      const isBelow = box.y > target.y;
      box.group.classList.toggle("hidden", !overlaps);
      box.group.classList.toggle("below", isBelow);
      if (overlaps && isBelow)
        place(box, left, fullWidth);
      else if (overlaps)
        place(box, left + (box.start - target.start) * scale, (box.end - box.start) * scale);
    }
    offerReset();
  }

  /** A C++ name is seldom a valid pattern for itself, so the plain text matches too.
   *  @type {(text: string) => (name: string) => boolean} */
  function matcher(text) {
    try {
      const pattern = new RegExp(text);
      return name => name.includes(text) || pattern.test(name);
    } catch {
      return name => name.includes(text);
    }
  }

  /** @type {(text: string) => void} */
  function search(text) {
    const matches = matcher(text);
    let matched = 0;
    let covered = 0;
    query = text;
    for (const box of boxes) {
      const isMatch = text !== "" && box !== root && matches(box.name);
      box.group.classList.toggle("match", isMatch);
      // A match above another is in that one's samples already.
      if (isMatch && box.start >= covered - slack) {
        matched += box.end - box.start;
        covered = box.end;
      }
    }
    byId("matched").textContent = text && `Matched: ${(100 * matched / root.end).toFixed(2)}%`;
    offerReset();
  }

  /** @type {() => void} */
  function ask() {
    search(prompt("Function name or regular expression:", query) ?? query);
  }

  /** @type {() => void} */
  function reset() {
    search("");
    zoom(root);
  }

  /** @type {(event: Event) => Box | undefined} */
  const boxUnder = event =>
      boxOfGroup.get(/** @type {Element} */ (/** @type {Element} */ (event.target).parentNode));

  frames.addEventListener("click", event => zoom(boxUnder(event) ?? focus));
  frames.addEventListener("mouseover", event => {
    byId("details").textContent = boxUnder(event)?.tooltip ?? hint;
  });
  frames.addEventListener("mouseout", () => { byId("details").textContent = hint; });
  byId("search").addEventListener("click", ask);
  byId("search").classList.remove("hidden");
  byId("reset").addEventListener("click", reset);
  window.addEventListener("keydown", event => {
    if (event.key === "Escape")
      reset();
    if (event.key === "/" || (event.key === "f" && (event.ctrlKey || event.metaKey))) {
      event.preventDefault();
      ask();
    }
  });
})();
