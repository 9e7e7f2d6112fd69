/** The page's script. It displays precomputed strings through `textContent`, and never parses them as markup. */
export const SCRIPT = String.raw`
"use strict";

function createElement(tag, className, text) {
  return Object.assign(document.createElement(tag), { className, textContent: text });
}

// Marks the elements of an array or record that differ from those of previousText, if both have the same shape.
function createValue(text, previousText = text) {
  const [tokens, previousTokens] = [text, previousText].map((each) => each.split(/(, |[[\]{}])/));
  const span = createElement("span", "value", "");
  const isComparable = tokens.length > 1 && tokens.length === previousTokens.length;
  span.append(...tokens.map((token, i) => (isComparable && token !== previousTokens[i] ? createElement("mark", "", token) : token)));
  return span;
}

function createStepper(root) {
  const findElement = (selector) => root.querySelector(selector);
  const { frames, excerpts, watches, loopStart, lanesWidth } = JSON.parse(findElement("script").textContent);
  const [slider, cursor, view] = [findElement("input"), findElement(".cursor"), findElement(".diagram")];
  findElement(".panel").hidden = false;
  const isLasso = loopStart !== null && loopStart < frames.length;
  const cells = watches.map(({ name, isQueue }) => {
    const table = findElement(isQueue ? ".queues" : ".variables");
    table.hidden = false;
    const row = table.tBodies[0].insertRow();
    row.append(Object.assign(createElement("th", "", name), { scope: "row" }));
    return row.insertCell();
  });
  let currentTime = 0;
  let isStarted = false;
  const getFrame = () => frames[currentTime - 1] ?? { title: "The initial state", effects: "", top: 0, height: 10 };
  const finding = root.parentNode.querySelector("h2").textContent;
  const tableRows = root.parentNode.querySelectorAll("tr[data-step]");
  for (const row of tableRows) row.addEventListener("click", () => showStep(Number(row.dataset.step)));
  // On a narrow screen, scale the diagram so that its lanes fit. The captions are reached by scrolling.
  let scale = 1;
  function rescaleDiagram() {
    const previousScale = scale;
    scale = Math.max(0.55, Math.min(1, (root.clientWidth - 18) / lanesWidth));
    for (const child of view.children) child.style.zoom = scale;
    if (isStarted && scale !== previousScale) scrollToStep();
  }
  rescaleDiagram();
  // A frame may have no width until after its script has run.
  new ResizeObserver(() => requestAnimationFrame(rescaleDiagram)).observe(root);

  // Scrolls the current row, its lane and the changed variable into view.
  function scrollToStep() {
    const frame = getFrame();
    const [top, visibleHeight] = [frame.top * scale, view.clientHeight - 30 * scale];
    if (top < view.scrollTop || top + (frame.height + 30) * scale > view.scrollTop + visibleHeight) view.scrollTop = top - visibleHeight / 2;
    const laneX = (frame.laneX ?? 0) * scale;
    if (laneX < view.scrollLeft + 20 || laneX > view.scrollLeft + view.clientWidth - 20) view.scrollLeft = laneX - view.clientWidth / 2;
    const [state, changedRow] = [findElement(".state"), findElement(".changed")];
    if (changedRow) {
      const [outer, inner] = [state, changedRow].map((element) => element.getBoundingClientRect());
      if (inner.top < outer.top || inner.bottom > outer.bottom) state.scrollTop += inner.top - outer.top - outer.height / 3;
    }
  }

  function showStep(time) {
    currentTime = Math.max(0, Math.min(frames.length, time));
    const frame = getFrame();
    const counterText = "Step " + currentTime + " of " + frames.length + (isLasso && currentTime > loopStart ? ", in the loop" : "");
    slider.value = currentTime;
    findElement(".step-counter").textContent = counterText;
    for (const key of ["title", "effects", "source"]) findElement("." + key).textContent = frame[key] ?? "";
    findElement(".code").replaceChildren(...(excerpts[frame.source] ?? []).map(([line, text]) => {
      const element = createElement(line === frame.line ? "mark" : "span", "", text);
      element.dataset.line = line;
      return element;
    }));
    watches.forEach(({ isQueue, history }, i) => {
      const historyIndex = history.findLastIndex(([changeTime]) => changeTime <= currentTime);
      const [changeTime, items] = history[historyIndex];
      const hasChanged = historyIndex > 0 && changeTime === currentTime;
      const spans = items.map((item) => isQueue ? createElement("span", "item", item) : createValue(item, hasChanged ? history[historyIndex - 1][1][0] : item));
      if (items.length === 0) spans.push(createElement("span", "hint", "empty"));
      if (hasChanged) spans.push(createElement("span", "hint", "was " + (history[historyIndex - 1][1].join(", ") || "empty")));
      cells[i].replaceChildren(...spans);
      cells[i].parentNode.className = hasChanged ? "changed" : "";
    });
    Object.assign(cursor.style, { top: frame.top + "px", height: frame.height + "px" });
    scrollToStep();
    for (const row of tableRows) row.classList.toggle("current", Number(row.dataset.step) === currentTime);
    // A page that embeds this one, such as the playground, can mark the lines in its editor.
    const processLines = Object.fromEntries(frames.slice(0, currentTime).map(({ process, line }) => [process, line]));
    if (parent !== window && isStarted) parent.postMessage({ processLines, process: frame.process, finding, step: currentTime }, "*");
  }

  const commands = {
    first: () => showStep(0),
    back: () => showStep(currentTime - 1),
    next: () => showStep(isLasso && currentTime === frames.length ? loopStart + 1 : currentTime + 1),
    last: () => showStep(frames.length),
  };
  for (const button of root.querySelectorAll("button")) button.addEventListener("click", commands[button.name]);
  slider.addEventListener("input", () => showStep(slider.valueAsNumber));
  findElement(".rows").addEventListener("click", ({ clientY, currentTarget }) => {
    const y = (clientY - currentTarget.getBoundingClientRect().top) / scale;
    showStep(frames.findLastIndex(({ top }) => top <= y) + 1);
  });
  showStep(0);
  isStarted = true;
  return { root, view, commands, finding, showStep };
}

const steppers = [...document.querySelectorAll(".stepper")].map(createStepper);
const COMMANDS_BY_KEY = { ArrowRight: "next", ArrowLeft: "back", Home: "first", End: "last" };

// Keys control the focused trace if it is at least half as visible as any other, and otherwise the most visible one.
document.addEventListener("keydown", (event) => {
  if (!Object.hasOwn(COMMANDS_BY_KEY, event.key) || event.altKey || event.ctrlKey || event.metaKey) return;
  if (event.shiftKey && (!event.key.startsWith("Arrow") || !getSelection().isCollapsed)) return;
  const getVisibleHeight = ({ root }) => {
    const { top, bottom } = root.getBoundingClientRect();
    return Math.min(bottom, innerHeight) - Math.max(top, 0);
  };
  const [mostVisible] = steppers.toSorted((a, b) => Math.max(0, getVisibleHeight(b)) - Math.max(0, getVisibleHeight(a)));
  const focused = steppers.find(({ root }) => root.contains(document.activeElement));
  const target = focused && 2 * getVisibleHeight(focused) > getVisibleHeight(mostVisible) ? focused : mostVisible;
  if (!target) return;
  event.preventDefault();
  if (event.shiftKey) return target.view.scrollBy(event.key === "ArrowLeft" ? -120 : 120, 0);
  target.root.scrollIntoView({ block: target.root.offsetHeight > innerHeight ? "start" : "nearest" });
  target.commands[COMMANDS_BY_KEY[event.key]]();
});

// A page that embeds this one can select a trace and a step. By default they are the last step of the first trace.
addEventListener("message", ({ source, data }) => {
  const stepper = steppers.find(({ finding }) => finding === data.finding) ?? steppers[0];
  if (source !== parent || !stepper) return;
  document.body.className = "embedded";
  stepper.showStep(data.step ?? Infinity);
  const scrollToTrace = () => scrollTo(0, stepper.root.parentNode.offsetTop + 2);
  scrollToTrace();
  if (innerWidth === 0) addEventListener("resize", scrollToTrace, { once: true });
});

addEventListener("beforeprint", () => {
  for (const details of document.querySelectorAll(".long + details")) details.open = true;
});
`;
