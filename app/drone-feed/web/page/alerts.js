// Tells of a new sighting: with a sound, and with its crop in a corner of the video.
import {byId, redraw, setPressed, setText, speak, toast} from './dom.js';
import {likelihood} from './listing.js';
import {Picture} from './pictures.js';
import {aircraftSpot, flight, isInFlight} from './state.js';
import {goTo, preference} from './view.js';
import {isMark, titleOf, wayTo} from './wording.js';

const ALERT_GAP_MS = 3000;
const LATEST_SHOWN_MS = 20000;

const sound = preference('sound');
const latestPicture = new Picture();
/** @type {Sighting[]} Those that came too soon after the last alert. */
const untold = [];
/** @type {AudioContext | null} */
let audio = null;
let alertedAt = -Infinity;
let latestKey = '';
/** The key that was there when the finger came down. */
let pressedKey = '';

export function isListening() {
  return Boolean(sound.get());
}

/**
 * From the aircraft, if it is known to be anywhere.
 * @param {Sighting} sighting
 */
export function whereIs({place, spot}) {
  const from = isInFlight() && aircraftSpot();
  if (!place) return 'no place';
  return from && spot ? wayTo(from, spot) : '';
}

function beep() {
  if (!audio) return;
  audio.resume();
  const tone = new OscillatorNode(audio, {type: 'triangle', frequency: 880});
  tone.frequency.setValueAtTime(1320, audio.currentTime + 0.12);
  tone.connect(audio.destination);
  tone.start();
  tone.stop(audio.currentTime + 0.3);
  navigator.vibrate?.(200);
}

/** @param {Sighting[]} arrivals */
export function alertTo(arrivals) {
  untold.push(...arrivals.filter(sighting => !isMark(sighting)));
  if (!untold.length || performance.now() - alertedAt < ALERT_GAP_MS) return;
  const [found] = untold.splice(0).sort((a, b) => likelihood(b) - likelihood(a));
  [alertedAt, latestKey] = [performance.now(), found.key];
  speak(`New sighting: ${found.label}, ${whereIs(found)}`);
  if (audio?.state === 'running') beep();
}

export function showAlerts() {
  const isRecent = performance.now() - alertedAt < LATEST_SHOWN_MS;
  const latest = isRecent ? flight.search.sightings.get(latestKey) : undefined;
  byId('latest').hidden = !latest || Boolean(latest.verdict);
  if (latest && byId('latest').clientHeight) {
    latestPicture.show(latest.key, latest.crop);
    setText(byId('latest-title'), titleOf(latest));
    setText(byId('latest-way'), whereIs(latest));
  }
  setPressed(byId('sound'), isListening());
  byId('sound').classList.toggle('failing', isListening() && audio?.state !== 'running');
}

function openAudio() {
  audio = new AudioContext();
  audio.onstatechange = redraw;
}

byId('latest').prepend(latestPicture.element);
byId('latest').onpointerdown = () => (pressedKey = latestPicture.subject);
byId('latest').onclick = ({detail}) => goTo({sighting: detail ? pressedKey : latestKey});
byId('sound').onclick = () => {
  if (byId('sound').classList.contains('failing') && audio?.state === 'suspended') return beep();
  sound.set(isListening() ? '' : 'on');
  audio?.close();
  audio = null;
  if (isListening()) openAudio();
  beep();
};
// After a reload or a phone call, a browser is silent until the page is touched.
addEventListener('click', () => audio?.resume());
if (isListening()) {
  openAudio();
  setTimeout(
    () => audio?.state === 'suspended' && toast('Tap anywhere to bring back the sound.'),
    1000,
  );
}
