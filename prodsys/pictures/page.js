"use strict";
// Every text is in the page already, escaped. This only shows, hides, moves and copies elements.
const all = (selector, root = document) => [...root.querySelectorAll(selector)];
const numbers = (text) => text.split(" ").filter(Boolean).map(Number);

function setUpStepper(stepper) {
  const items = all(".item", stepper), frames = all(".frame", stepper);
  const list = stepper.querySelector(".items"), slider = stepper.querySelector("input[type=range]");
  const [back, next] = all("[data-move]", stepper), timeline = stepper.querySelector(".timeline");
  // A fact's spans are the frames in which it comes and goes, in turn.
  const facts = all("[data-spans]", stepper).map((chip) => [chip, numbers(chip.dataset.spans)]);
  let at = 0;

  function show(wanted) {
    frames[at].hidden = true;
    items[at].removeAttribute("aria-current");
    at = Math.max(0, Math.min(items.length - 1, wanted));
    frames[at].hidden = false;
    items[at].setAttribute("aria-current", "step");
    slider.value = at;
    back.disabled = at === 0;
    next.disabled = at === items.length - 1;
    if (document.activeElement.disabled) stepper.focus({ preventScroll: true });
    const top = items[at].offsetTop, bottom = top + items[at].offsetHeight;
    list.scrollTop = Math.min(top, Math.max(list.scrollTop, bottom - list.clientHeight));
    for (const [chip, spans] of facts) {
      const holds = spans.filter((frame) => frame <= at).length % 2 === 1, changed = at > 0 && spans.includes(at);
      chip.classList.toggle("holds", holds);
      chip.classList.toggle("new", changed && holds);
      chip.classList.toggle("gone", changed && !holds);
    }
    const cursor = timeline?.querySelector(".cursor");
    cursor?.setAttribute("x", at * cursor.width.baseVal.value);
  }

  items.forEach((item, index) => item.addEventListener("click", () => show(index)));
  back.addEventListener("click", () => show(at - 1));
  next.addEventListener("click", () => show(at + 1));
  slider.addEventListener("input", () => show(Number(slider.value)));
  timeline?.addEventListener("click", (event) => {
    const { left, width } = timeline.getBoundingClientRect();
    show(Math.floor(((event.clientX - left) / width) * timeline.dataset.frames));
  });
  stepper.addEventListener("keydown", (event) => {
    const moves = { ArrowLeft: -1, ArrowUp: -1, ArrowRight: 1, ArrowDown: 1, Home: -Infinity, End: Infinity };
    if (event.key in moves && !(event.altKey || event.ctrlKey || event.metaKey)) {
      event.preventDefault();
      show(at + moves[event.key]);
    }
  });
  show(Number(stepper.dataset.at));
}

function setUpDerivations(drawer) {
  const entries = document.getElementById("derivations").children;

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
      if (!branches.hasChildNodes()) branches.append(tests ?? "", ...premises.map(step));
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
    drawer.hidden = false;
  });
  drawer.querySelector(".close").addEventListener("click", () => (drawer.hidden = true));
  document.addEventListener("keydown", (event) => (drawer.hidden ||= event.key === "Escape"));
}

function setUpFilter(input) {
  input.addEventListener("input", () => {
    const wanted = input.value.toLowerCase();
    for (const row of all(".field", input.parentElement)) {
      const chips = all(".chip", row);
      for (const chip of chips) chip.hidden = !chip.textContent.toLowerCase().includes(wanted);
      row.hidden = chips.every((chip) => chip.hidden);
    }
  });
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
    if (next && !(event.altKey || event.ctrlKey || event.metaKey)) {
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
  if (chosen) select(chosen);
  if (chosen) {
    const box = chosen.getBoundingClientRect(), frame = view.getBoundingClientRect();
    if (box.left > frame.right - 24) view.scrollLeft = chosen.offsetLeft - view.clientWidth / 3;
    if (box.bottom > frame.bottom) view.scrollTop = chosen.closest(".row").offsetTop - view.clientHeight / 2;
  }
}

function setUpHierarchy(tree) {
  tree.querySelector(".controls").hidden = false;
  tree.addEventListener("click", ({ target }) => {
    const { open, step } = target.dataset, stepper = document.querySelector(".stepper");
    if (open) for (const task of all("details", tree)) task.open = open === "1";
    if (step) all(".item", stepper)[step]?.click();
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
    if (act && rows.includes(row) && !(event.altKey || event.ctrlKey || event.metaKey)) {
      event.preventDefault();
      act();
    }
  });
}

function setUpSorting(table) {
  const headers = all("th", table), body = table.tBodies[0];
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

all(".stepper").forEach(setUpStepper);
all("#drawer").forEach(setUpDerivations);
all(".filter").forEach(setUpFilter);
all(".hierarchy").forEach(setUpHierarchy);
all(".gantt").forEach(setUpGantt);
all(".diagram").forEach(setUpDiagram);
all(".sortable table").forEach(setUpSorting);
