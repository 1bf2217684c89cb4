// The settings, and the buttons that record and mark. They show what drone-feed says is in force.
import {byId, make, setPressed, setText, toastFailure, toastOutcome} from './dom.js';
import {ask, flight, freshStatus} from './link.js';

const BITRATES = [250, 500, 1000, 1500, 2500, 4000, 6000, 10000];

const threshold = /** @type {HTMLInputElement} */ (byId('threshold'));
const className = /** @type {HTMLInputElement} */ (byId('class-name'));
const bitrate = /** @type {HTMLSelectElement} */ (byId('bitrate'));

/** Those that were seen or named, which stay on offer once they are switched off. */
const knownClasses = new Set(['']);
let unanswered = 0;
let isSliding = false;

/** @param {Partial<Settings>} wanted */
async function change(wanted) {
  ++unanswered;
  try {
    const settings = await ask('api/settings', wanted);
    if (flight.status) flight.status.settings = settings;
    return settings;
  } catch (error) {
    toastFailure(/** @type {Error} */ (error));
    return null;
  } finally {
    --unanswered;
    showControls();
  }
}

function chosenClasses() {
  return (flight.status?.settings.classes ?? '')
    .split(',')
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
      group.appendChild(make('button', {onclick: () => onPress(name)}, name || 'All'));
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
  byId('mark').ariaDisabled = String(!status?.keeps_marks);
  byId('record').ariaDisabled = String(!status || status.settings.record === null);
  if (!status || unanswered) return;

  const {settings} = status;
  setPressed(byId('record'), Boolean(settings.record));
  const isFailing = Boolean(settings.record) && !status.recording;
  byId('record').classList.toggle('failing', isFailing);
  byId('record').ariaLabel = isFailing ? 'Record, which is failing' : 'Record';
  if (!isSliding) {
    threshold.valueAsNumber = settings.threshold * 100;
    showThreshold(Math.round(settings.threshold * 100));
  }
  const classes = chosenClasses();
  for (const name of classes) knownClasses.add(name);
  // A label with commas lists synonyms, and any one of them names it.
  for (const {label, score} of flight.sightings.values()) {
    if (score) knownClasses.add(label.split(',')[0]);
  }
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
byId('add-class').onsubmit = async event => {
  event.preventDefault();
  if (await change({classes: [...chosenClasses(), className.value].join(',')}))
    className.value = '';
};
byId('record').onclick = async () => {
  const record = !flight.status?.settings.record;
  const reply = await change({record});
  if (reply) toastOutcome(record ? 'Recording.' : 'The recording is stopped.', reply);
};
byId('mark').onclick = () =>
  ask('api/mark', {}).then(reply => toastOutcome('This view is marked.', reply), toastFailure);
