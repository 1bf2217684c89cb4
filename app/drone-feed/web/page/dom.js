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

let toastTimer = 0;

/**
 * @param {string} text
 * @param {{failed?: boolean, undo?: () => void}} options
 */
export function toast(text, {failed = false, undo} = {}) {
  const box = byId('toast');
  const button = /** @type {HTMLElement} */ (box.children[1]);
  box.hidden = false;
  box.dataset.level = failed ? 'bad' : 'good';
  setText(box.children[0], text);
  setText(button, undo ? 'Undo' : 'OK');
  button.onclick = () => {
    box.hidden = true;
    undo?.();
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
