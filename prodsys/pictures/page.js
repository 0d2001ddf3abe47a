"use strict";
// Every text is in the page already, escaped. This only shows, hides, moves and copies elements.
const all = (selector, root = document) => [...root.querySelectorAll(selector)];
const numbers = (text) => text.split(" ").filter(Boolean).map(Number);

const isPlain = (event) => !(event.altKey || event.ctrlKey || event.metaKey || event.defaultPrevented);
const newButton = (...content) => {
  const button = Object.assign(document.createElement("button"), { type: "button" });
  button.append(...content);
  return button;
};

// Where each stepper stood, for the browser's Back. A sandboxed frame has no storage.
function remembered(name, current) {
  const key = `${location.pathname} ${name}`;
  try {
    const storage = sessionStorage;
    addEventListener("pagehide", () => storage.setItem(key, current()));
    return performance.getEntriesByType("navigation")[0]?.type === "back_forward" ? storage.getItem(key) : null;
  } catch {
    return null;
  }
}

function setUpStepper(stepper, place) {
  const items = all(".item", stepper), frames = all(".frame", stepper);
  const list = stepper.querySelector(".items"), controls = stepper.querySelector(".panel > .controls");
  const [back, next, slider, field] = all("button, input", controls), timeline = stepper.querySelector(".timeline");
  const counts = items.map((item) => item.firstChild.textContent), dropped = Number(stepper.dataset.dropped);
  // A fact's spans are the frames in which it comes and goes, in turn.
  const facts = all("[data-spans]", stepper).map((chip) => [chip, numbers(chip.dataset.spans)]);
  let at = 0;

  function show(wanted, takesFocus = false) {
    const focused = document.activeElement, hadFocus = focused === items[at] || frames[at].contains(focused);
    frames[at].hidden = true;
    items[at].removeAttribute("aria-current");
    items[at].tabIndex = -1;
    at = Math.max(0, Math.min(items.length - 1, wanted));
    frames[at].hidden = false;
    items[at].setAttribute("aria-current", "step");
    items[at].tabIndex = 0;
    stepper.querySelector(".part")?.setAttribute("data-row", `${counts[at]} ${items[at].lastChild.textContent}`.trim());
    stepper.classList.toggle("unmet", items[at].matches(".unmet"));
    slider.value = at;
    field.value = counts[at];
    back.disabled = at === 0;
    next.disabled = at === items.length - 1;
    if (takesFocus || hadFocus || focused.disabled) items[at].focus({ preventScroll: true });
    const top = items[at].offsetTop, bottom = top + items[at].offsetHeight;
    if (top < list.scrollTop || bottom > list.scrollTop + list.clientHeight) list.scrollTop = (top + bottom - list.clientHeight) / 2;
    for (const [chip, spans] of facts) {
      const now = at + dropped, holds = spans.filter((frame) => frame <= now).length % 2 === 1;
      const changed = now > 0 && spans.includes(now);
      chip.classList.toggle("holds", holds);
      chip.classList.toggle("new", changed && holds);
      chip.classList.toggle("gone", changed && !holds);
    }
    const cursor = timeline?.querySelector(".cursor");
    cursor?.setAttribute("x", at * cursor.width.baseVal.value);
    if (cursor) timeline.parentElement.scrollLeft = ((at + 0.5) / items.length) * timeline.clientWidth - stepper.clientWidth / 2;
  }

  items.forEach((item, index) => {
    item.tabIndex = -1;
    item.addEventListener("click", () => show(index));
  });
  back.addEventListener("click", () => show(at - 1));
  next.addEventListener("click", () => show(at + 1));
  slider.addEventListener("input", () => show(Number(slider.value)));
  field.addEventListener("focus", () => field.select());
  field.addEventListener("change", () => {
    const wanted = parseFloat(field.value.replaceAll(",", "")), reached = (count) => count && parseFloat(count) <= wanted;
    show(Number.isNaN(wanted) ? at : counts.findLastIndex(reached));
    field.select();
  });
  timeline?.addEventListener("click", (event) => {
    const { left, width } = timeline.getBoundingClientRect();
    show(Math.floor(((event.clientX - left) / width) * timeline.dataset.frames));
  });
  stepper.addEventListener("keydown", (event) => {
    const by = { ArrowLeft: -1, ArrowUp: -1, ArrowRight: 1, ArrowDown: 1, Home: -Infinity, End: Infinity }[event.key];
    const canMove = by < 0 ? at > 0 : by > 0 && at < items.length - 1; // or else the key scrolls the page
    if (canMove && isPlain(event) && !event.target.matches("input, .scroll, .part")) {
      event.preventDefault();
      show(at + by, true);
    }
  });
  stepper.takeFocus = () => items[at].focus({ preventScroll: true });
  stepper.showNumber = (number) => counts.includes(number) && show(counts.indexOf(number));
  show(Number(remembered(`stepper ${place}`, () => at) ?? stepper.dataset.at));
}

// While nothing has the focus, a key goes to the first view in the window that takes keys.
function passOnKey(event) {
  if (event.target !== document.body || !/^(Arrow|Home|End)/.test(event.key) || !isPlain(event)) return;
  const views = all(".stepper, .gantt, .hierarchy").filter((view) => view.offsetParent);
  const inWindow = ({ top, bottom }) => top < innerHeight - 60 && bottom > 60;
  const view = views.find((each) => inWindow(each.getBoundingClientRect())) ?? (/Left|Right/.test(event.key) && views[0]);
  if (!view) return;
  if (!inWindow(view.getBoundingClientRect())) view.scrollIntoView();
  view.takeFocus();
  const again = new KeyboardEvent("keydown", { key: event.key, bubbles: true, cancelable: true });
  if (view.contains(document.activeElement) && !document.activeElement.dispatchEvent(again)) event.preventDefault();
}

function setUpDerivations(drawer) {
  const entries = document.getElementById("derivations").children;
  let opener = null;

  // Premises are copied only when a step is opened: written out, a derivation can be exponentially large.
  function step(number) {
    const entry = entries[number], premises = numbers(entry?.dataset.premises ?? "");
    const [line, tests] = entry ? entry.cloneNode(true).children : ["Left out, to keep the page small."];
    const element = document.createElement(premises.length || tests ? "details" : "div");
    if (element.tagName === "DIV") {
      element.className = "leaf";
      element.append(line);
      return element;
    }
    const summary = document.createElement("summary"), branches = document.createElement("div");
    summary.append(line);
    branches.className = "branches";
    element.append(summary, branches);
    element.unfold = () => {
      if (!branches.hasChildNodes()) branches.append(...premises.map(step), tests ?? "");
      return [...branches.children].filter((child) => child.unfold);
    };
    element.addEventListener("toggle", element.unfold);
    return element;
  }

  document.addEventListener("click", (event) => {
    const button = event.target.closest("[data-why]");
    if (!button) return;
    const root = step(Number(button.dataset.why)), queue = root.unfold ? [root] : [];
    for (let opened = 0; opened < 10 && queue.length; opened++) {
      queue[0].open = true;
      queue.push(...queue.shift().unfold());
    }
    drawer.querySelector(".tree").replaceChildren(root);
    opener = button;
    reveal(true);
    drawer.querySelector(".close").focus();
  });

  // The page makes room for the drawer, and its lines break anew.
  function reveal(isShown) {
    const { top } = opener.getBoundingClientRect();
    drawer.hidden = !isShown;
    if (top < 0 || top > innerHeight) return;
    opener.scrollIntoView({ block: "nearest" });
    scrollBy(0, opener.getBoundingClientRect().top - top);
  }

  function close() {
    if (drawer.contains(document.activeElement)) opener.focus({ preventScroll: true });
    if (opener) reveal(false);
  }

  drawer.querySelector(".close").addEventListener("click", close);
  document.addEventListener("keydown", (event) => event.key === "Escape" && close());
}

function setUpFilter(input) {
  input.addEventListener("input", () => {
    const wanted = input.value.normalize().toLowerCase(), matching = ".chip:not([hidden])", around = input.parentElement;
    for (const chip of all(".chip", around)) chip.hidden = !chip.textContent.toLowerCase().includes(wanted);
    for (const row of all(".field", around)) row.hidden = !row.querySelector(matching);
    for (const fold of all("details", around)) fold.open = Boolean(wanted && fold.querySelector(matching));
  });
}

// A drawing that is wider than its box opens fitted to it, with a button for its full size.
function setUpFitting(box) {
  const drawing = box.firstElementChild, button = newButton("Full size"), bar = document.createElement("div");
  let isFitted = true;

  function fit() {
    drawing.style.zoom = "";
    const share = (box.clientWidth - 4) / drawing.getBoundingClientRect().width;
    bar.hidden = !(share > 0 && share < 1);
    if (isFitted && !bar.hidden) drawing.style.zoom = share;
    button.textContent = isFitted ? "Full size" : "Fit to window";
  }

  bar.className = "controls fitting";
  bar.append(button);
  box.before(bar);
  button.addEventListener("click", () => fit((isFitted = !isFitted)));
  box.addEventListener("toggle", fit, true);
  whenResized(box, fit);
}

function whenResized(element, act) {
  let width = element.clientWidth;
  act();
  new ResizeObserver(() => width !== element.clientWidth && ((width = element.clientWidth), requestAnimationFrame(act))).observe(element);
}

function setUpDiagram(diagram) {
  const edges = all(".edge", diagram);
  diagram.addEventListener("pointerover", (event) => {
    const node = Number(event.target.closest(".node")?.dataset.node);
    for (const edge of edges) edge.classList.toggle("lit", numbers(edge.dataset.ends).includes(node));
  });
}

function setUpGantt(gantt) {
  const bars = all(".span", gantt), panels = all(".about", gantt), readout = gantt.querySelector(".readout");
  const view = gantt.querySelector(".scroll"), sheet = gantt.querySelector(".sheet");
  let chosen = bars.find((bar) => bar.dataset.key === (gantt.dataset.selected ?? "")), zoom = 1;

  function select(bar) {
    const key = bar.dataset.key, related = (bar.dataset.related ?? "").split(" ");
    for (const other of bars) {
      if (other === bar || (key && other.dataset.key === key)) other.setAttribute("aria-current", "true");
      else other.removeAttribute("aria-current");
      other.classList.toggle("related", related.includes(other.dataset.key));
      other.tabIndex = other === bar ? 0 : -1;
    }
    for (const panel of panels) panel.hidden = panel.dataset.key !== key;
    readout.textContent = (chosen = bar).title;
  }

  readout.hidden = gantt.querySelector(".controls").hidden = false;
  bars.forEach((bar, index) => (bar.tabIndex = index ? -1 : 0));
  for (const kind of ["click", "focusin"]) {
    sheet.addEventListener(kind, ({ target }) => target.closest(".span") && select(target.closest(".span")));
  }
  sheet.addEventListener("pointerover", ({ target }) => (readout.textContent = (target.closest(".span") ?? chosen)?.title ?? ""));
  sheet.addEventListener("keydown", (event) => {
    const bar = event.target, row = bar.closest(".row"), left = (each) => Math.abs(each.offsetLeft - bar.offsetLeft);
    const nearest = (other) => other && all(".span", other).sort((a, b) => left(a) - left(b))[0];
    const next = {
      ArrowLeft: () => bars[bars.indexOf(bar) - 1], ArrowRight: () => bars[bars.indexOf(bar) + 1],
      ArrowUp: () => nearest(row.previousElementSibling), ArrowDown: () => nearest(row.nextElementSibling),
    }[event.key];
    if (next && isPlain(event)) {
      event.preventDefault();
      next()?.focus();
    }
  });
  for (const button of all("[data-zoom]", gantt)) {
    button.addEventListener("click", () => {
      const middle = (view.scrollLeft + view.clientWidth / 2) / sheet.offsetWidth, factor = Number(button.dataset.zoom);
      if (factor > 1 ? sheet.offsetWidth < 200000 : sheet.offsetWidth > view.clientWidth) zoom *= factor;
      gantt.style.setProperty("--zoom", zoom);
      view.scrollLeft = middle * sheet.offsetWidth - view.clientWidth / 2;
    });
  }
  gantt.classList.add("fitted");
  gantt.takeFocus = () => (chosen ?? bars[0]).focus();
  if (chosen) select(chosen);
  if (chosen?.getBoundingClientRect().bottom > view.getBoundingClientRect().bottom) {
    view.scrollTop = chosen.closest(".row").offsetTop - view.clientHeight / 2;
  }
}

function setUpHierarchy(tree) {
  tree.querySelector(".controls").hidden = false;
  tree.takeFocus = () => tree.querySelector("summary, [data-step]")?.focus();
  tree.addEventListener("click", ({ target }) => {
    const { open, step } = target.dataset, stepper = document.querySelector(".stepper");
    if (open) for (const task of all("details", tree)) task.open = open === "1";
    if (step) stepper.showNumber(step);
    if (step) stepper.scrollIntoView?.({ block: "nearest" });
  });
  tree.querySelector(".scroll").addEventListener("keydown", (event) => {
    const row = event.target, own = row.matches("summary") ? row.parentElement : null;
    const around = (each) => (each.matches("summary") ? each.parentElement : each).parentElement;
    const rows = all("summary, [data-step]", tree).filter((each) => !around(each).closest("details:not([open])"));
    const go = (by) => rows[rows.indexOf(row) + by]?.focus();
    const act = {
      ArrowUp: () => go(-1), ArrowDown: () => go(1), Home: () => rows[0].focus(), End: () => rows.at(-1).focus(),
      ArrowRight: () => (own && !own.open ? (own.open = true) : go(1)),
      ArrowLeft: () => (own?.open ? (own.open = false) : around(row).closest("details")?.firstChild.focus()),
    }[event.key];
    if (act && rows.includes(row) && isPlain(event)) {
      event.preventDefault();
      act();
    }
  });
}

function setUpCards(table) {
  const names = all("th", table).map((header) => header.textContent);
  for (const cell of all("td", table)) cell.dataset.name = names[cell.cellIndex];
}

function setUpSorting(table) {
  const headers = all("th", table), body = table.tBodies[0];
  for (const header of headers) header.append(newButton(...header.childNodes));
  headers.forEach((header, column) => header.addEventListener("click", () => {
    const sign = header.getAttribute("aria-sort") === "ascending" ? -1 : 1;
    headers.forEach((other) => other.removeAttribute("aria-sort"));
    header.setAttribute("aria-sort", sign > 0 ? "ascending" : "descending");
    const key = (row) => {
      const cell = row.cells[column], figure = cell.querySelector("[data-value]");
      return figure ? Number(figure.dataset.value) : cell.textContent;
    };
    const order = (a, b) => (a === "") - (b === "") || sign * ((a > b) - (a < b));
    body.append(...[...body.rows].sort((a, b) => order(key(a), key(b))));
  }));
}

function setUpPrinting() {
  let folded = [];
  addEventListener("beforeprint", () => (folded = all("details:not([open])")).forEach((fold) => (fold.open = true)));
  addEventListener("afterprint", () => folded.forEach((fold) => (fold.open = false)));
}

setUpPrinting();
document.addEventListener("keydown", passOnKey);
all(".stepper").forEach(setUpStepper);
all("#drawer").forEach(setUpDerivations);
all(".filter").forEach(setUpFilter);
all(".hierarchy").forEach(setUpHierarchy);
all(".gantt").forEach(setUpGantt);
all(".diagram").forEach(setUpDiagram);
all(".scroll:has(> .diagram), .game.scroll").forEach(setUpFitting);
all(".cards").forEach(setUpCards);
all(".sortable table").forEach(setUpSorting);
