// The settings, and the buttons that record and mark. They show what drone-feed says is in force.
import {
  DOUBLE_TAP_MS,
  byId,
  make,
  redraw,
  setDisabled,
  setPressed,
  setText,
  toast,
  toastFailure,
  toastOutcome,
} from './dom.js';
import {post} from './requests.js';
import {flight, freshStatus} from './state.js';
import {isMark, sentence} from './wording.js';

const BITRATES = [250, 500, 1000, 1500, 2500, 4000, 6000, 10000];

const threshold = /** @type {HTMLInputElement} */ (byId('threshold'));
const className = /** @type {HTMLInputElement} */ (byId('class-name'));
const bitrate = /** @type {HTMLSelectElement} */ (byId('bitrate'));

/** Those that were seen or named, which stay on offer once they are switched off. */
const knownClasses = new Set(['']);
let classesRevision = -1;
let isSliding = false;
/** @type {Partial<Settings>[]} Those that are not answered yet, which the next tap builds on. */
const changes = [];
/** Each change waits for the one before, so the last tap stands. */
let changing = Promise.resolve();
/** @type {{settings?: Settings, until: number}} It is newer than a status that was on its way. */
let answered = {until: 0};

/** @returns {Settings} */
function expectedSettings() {
  const known = performance.now() < answered.until ? answered.settings : flight.status?.settings;
  return Object.assign({}, known, ...changes);
}

/**
 * @param {Partial<Settings>} wanted
 * @param {(reply: {warning?: string}) => void} onDone
 */
function change(
  wanted,
  onDone = ({warning}) => warning && toast(sentence(warning), {failed: true}),
) {
  changes.push(wanted);
  redraw();
  changing = changing.then(async () => {
    try {
      const settings = await post('api/settings', wanted);
      answered = {settings, until: performance.now() + 1000};
      onDone(settings);
    } catch (error) {
      toastFailure(/** @type {Error} */ (error));
    }
    changes.shift();
    redraw();
  });
}

/**
 * The second half of a double tap would undo the first.
 * @param {() => void} act
 */
function oncePerTap(act) {
  let tappedAt = -Infinity;
  return (/** @type {Event} */ {timeStamp}) => {
    if (timeStamp - tappedAt < DOUBLE_TAP_MS) return;
    tappedAt = timeStamp;
    act();
  };
}

function chosenClasses() {
  return expectedSettings()
    .classes.split(',')
    .map(name => name.trim())
    .filter(Boolean);
}

/** @param {string} name empty for all */
function toggleClass(name) {
  const others = chosenClasses().filter(other => other !== name);
  const isAdded = others.length === chosenClasses().length;
  change({classes: name && (isAdded ? [...others, name] : others).join(',')});
}

/**
 * @param {HTMLElement} group
 * @param {string[]} names which only ever grow
 * @param {string[]} pressed
 * @param {(name: string) => void} onPress
 */
function showChoices(group, names, pressed, onPress) {
  names.forEach((name, index) => {
    const button =
      group.children[index] ??
      group.appendChild(make('button', {onclick: oncePerTap(() => onPress(name))}, name || 'All'));
    setPressed(button, pressed.includes(name));
  });
}

/** @param {number} percent */
function showThreshold(percent) {
  setText(byId('threshold-value'), `${percent} %`);
  threshold.ariaValueText = `${percent} %`;
}

/** @param {number} kbps */
function showBitrate(kbps) {
  if (bitrate.dataset.shown === String(kbps)) return;
  bitrate.dataset.shown = String(kbps);
  const rates = [...new Set([...BITRATES, kbps])].sort((a, b) => a - b);
  bitrate.replaceChildren(
    ...rates.map(rate =>
      make('option', {value: String(rate), selected: rate === kbps}, `${rate / 1000} Mbit/s`),
    ),
  );
}

export function showControls() {
  const status = freshStatus();
  byId('settings').toggleAttribute('disabled', !status);
  byId('controls-off').hidden = Boolean(status);
  // These two can still be pressed, and then say what is missing.
  setDisabled(byId('mark'), !status?.keeps_marks);
  setDisabled(byId('record'), !status || status.settings.record === null);
  if (!status || flight.isReview) return;

  const settings = expectedSettings();
  setPressed(byId('record'), Boolean(settings.record));
  const isFailing = Boolean(settings.record) && !status.recording && !changes.length;
  byId('record').classList.toggle('failing', isFailing);
  byId('record').ariaLabel = isFailing ? 'Record, which is failing' : 'Record';
  if (!isSliding) {
    threshold.valueAsNumber = settings.threshold * 100;
    showThreshold(Math.round(settings.threshold * 100));
  }
  const classes = chosenClasses();
  // A name that drone-feed is about to refuse does not become a button.
  if (!changes.length) for (const name of classes) knownClasses.add(name);
  const {sightings, revision, isPresent} = flight.search;
  for (const sighting of isPresent && revision !== classesRevision ? sightings.values() : []) {
    // A label with commas lists synonyms, and any one of them names it.
    if (!isMark(sighting)) knownClasses.add(sighting.label.split(',')[0]);
  }
  classesRevision = revision;
  showChoices(byId('classes'), [...knownClasses], classes.length ? classes : [''], toggleClass);
  showChoices(byId('styles'), flight.styles, [settings.style], style => change({style}));
  showBitrate(settings.bitrate_kbps);
}

threshold.oninput = () => {
  isSliding = true;
  showThreshold(threshold.valueAsNumber);
};
threshold.onpointerup = threshold.onpointercancel = () => (isSliding = false);
threshold.onchange = () => {
  isSliding = false;
  change({threshold: threshold.valueAsNumber / 100});
};
bitrate.onchange = () => {
  delete bitrate.dataset.shown;
  change({bitrate_kbps: Number(bitrate.value)});
};
byId('add-class').onsubmit = event => {
  event.preventDefault();
  change({classes: [...chosenClasses(), className.value].join(',')}, () => (className.value = ''));
};
byId('record').onclick = oncePerTap(() => {
  const record = !expectedSettings().record;
  change({record}, reply =>
    toastOutcome(record ? 'Recording.' : 'The recording is stopped.', reply),
  );
});
byId('mark').onclick = oncePerTap(() =>
  post('api/mark', {}).then(reply => toastOutcome('This view is marked.', reply), toastFailure),
);
