// Elements are made and filled only through these, so a label or a file's name stays text.

/** @param {string} id */
export function byId(id) {
  return /** @type {HTMLElement} */ (document.getElementById(id));
}

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Partial<HTMLElementTagNameMap[Tag]>} properties
 * @param {(Node | string)[]} children
 */
export function make(tag, properties = {}, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

/**
 * Leaves equal text alone, which a screen reader would say again.
 * @param {Element} element
 * @param {string} text
 */
export function setText(element, text) {
  if (element.textContent !== text) element.textContent = text;
}

/**
 * @param {Element} element
 * @param {boolean} pressed
 */
export function setPressed(element, pressed) {
  element.setAttribute('aria-pressed', String(pressed));
}

/**
 * It keeps the focus, and may still be pressed to hear why it is off.
 * @param {Element} element
 * @param {boolean} disabled
 */
export function setDisabled(element, disabled) {
  element.setAttribute('aria-disabled', String(disabled));
}

/**
 * Fills an element of the class "empty", or hides it.
 * @param {HTMLElement} element
 * @param {[title: string, text: string] | null} words
 */
export function explain(element, words) {
  element.hidden = !words;
  words?.forEach((text, index) => setText(element.children[index], text));
}

/** @typedef {[name: string, value: string, level?: Level]} Fact */

/**
 * @param {HTMLElement} list a <dl>
 * @param {Fact[]} facts
 */
export function showFacts(list, facts) {
  while (list.children.length > facts.length) list.lastElementChild?.remove();
  facts.forEach(([name, value, level = 'good'], index) => {
    const row = list.children[index] ?? list.appendChild(make('div', {}, make('dt'), make('dd')));
    row.setAttribute('data-level', level);
    setText(row.children[0], name);
    setText(row.children[1], value);
  });
}

/**
 * For a screen reader.
 * @param {string} text
 */
export function speak(text) {
  byId('spoken').textContent = text;
}

/** @type {() => void} */
let painter;
let isRedrawDue = false;

/** @param {() => void} paint shows the whole page as things are */
export function paintWith(paint) {
  painter = paint;
  redraw();
}

/** Any number of changes cost one painting. */
export function redraw() {
  if (isRedrawDue) return;
  isRedrawDue = true;
  requestAnimationFrame(() => {
    isRedrawDue = false;
    painter();
  });
}

/** Longer than the gap in a double tap, and shorter than it takes to look and decide. */
export const DOUBLE_TAP_MS = 600;

let heldUntil = 0;

/** Something else has come under the finger, so a tap that follows at once was not meant for it. */
export function holdVerdicts() {
  heldUntil = performance.now() + DOUBLE_TAP_MS;
  setTimeout(redraw, DOUBLE_TAP_MS + 10);
}

/** @param {Event} [tap] which may have waited for a busy page */
export function areVerdictsHeld(tap) {
  return (tap?.timeStamp ?? performance.now()) < heldUntil;
}

/**
 * @param {HTMLElement} element
 * @param {(step: number) => void} turn gets 1 for a swipe to the left or up, or else -1
 */
export function onSwipe(element, turn) {
  const LEAST_PIXELS = 50;
  /** @type {Touch | null} */
  let start = null;
  element.addEventListener('touchstart', ({touches}) => (start = touches[1] ? null : touches[0]), {
    passive: true,
  });
  element.addEventListener('touchend', ({changedTouches: [end]}) => {
    // On a page that is zoomed, the finger moves the page.
    if (!start || (visualViewport?.scale ?? 1) > 1.05) return;
    const [x, y] = [start.clientX - end.clientX, start.clientY - end.clientY];
    if (Math.hypot(x, y) > LEAST_PIXELS) turn(Math.sign(x + y));
  });
}

/**
 * Opens or closes a modal dialog.
 * @param {HTMLDialogElement} dialog
 * @param {boolean} isOpen
 */
export function setOpen(dialog, isOpen) {
  if (dialog.open === isOpen) return;
  if (isOpen) dialog.showModal();
  else dialog.close();
  holdVerdicts();
}

let toastTimer = 0;
let failedAt = -Infinity;

/**
 * @param {string} text
 * @param {{failed?: boolean, undo?: () => void}} options
 */
export function toast(text, {failed = false, undo} = {}) {
  // A pilot who is judging quickly must still see a failure.
  if (!failed && performance.now() - failedAt < 2500) return;
  if (failed) failedAt = performance.now();
  const box = byId('toast');
  const button = /** @type {HTMLElement} */ (box.children[1]);
  box.hidden = false;
  box.dataset.level = failed ? 'bad' : 'good';
  setText(box.children[0], text);
  setText(button, undo ? 'Undo' : 'OK');
  box.onclick = ({target}) => {
    [box.hidden, failedAt] = [true, -Infinity];
    holdVerdicts();
    if (target === button) undo?.();
  };
  speak(text);
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => (box.hidden = true), failed ? 15000 : undo ? 6000 : 2500);
}

/**
 * Says that something is done, unless drone-feed warns that the disk does not have it.
 * @param {string} text
 * @param {{warning?: string}} reply
 * @param {() => void} [undo]
 */
export function toastOutcome(text, {warning}, undo) {
  toast(warning ? `Not saved: ${warning}.` : text, {failed: Boolean(warning), undo});
}

/** @param {Error} error */
export function toastFailure(error) {
  toast(error.message, {failed: true});
}
