// The list of sightings, and the sound of a new one.
import {openDetail, pictureOf} from './detail.js';
import {byId, explain, make, setPressed, setText, speak} from './dom.js';
import {flight, freshStatus} from './link.js';
import {timeOfDay, titleOf, wayTo} from './wording.js';

const CARDS_AT_ONCE = 40;
const ALERT_GAP_MS = 3000;

/** @type {Map<number, Card>} */
const cards = new Map();
let mostCards = CARDS_AT_ONCE;
let showsDismissed = false;
/** Those that came while the top of the list was scrolled away. */
let unseen = 0;
let alertedAt = -Infinity;
/** @type {AudioContext | null} */
let audio = null;

class Card {
  /** @param {number} id */
  constructor(id) {
    this.picture = make('img', {alt: '', loading: 'lazy'});
    this.number = make('i', {ariaHidden: 'true'}, String(id));
    this.title = make('strong');
    this.way = make('b');
    this.time = make('time');
    this.note = make('span');
    this.button = make(
      'button',
      {onclick: () => openDetail(id)},
      this.picture,
      this.number,
      this.title,
      this.way,
      this.time,
      this.note,
    );
    this.item = make('li', {}, this.button);
    this.button.onanimationend = () => this.button.classList.remove('new');
    this.pictureDue = 0;
    this.picture.onerror = () => {
      this.showPicture(false);
      this.picture.removeAttribute('src');
      this.pictureDue = performance.now() + 15000;
    };
  }

  /** @param {boolean} isThere */
  showPicture(isThere) {
    this.picture.hidden = !isThere;
    this.number.hidden = isThere;
  }

  /** @param {Sighting} sighting */
  show(sighting) {
    const source = pictureOf(sighting, '');
    if (!source) this.showPicture(false);
    // An object in view gets better pictures quickly, and the link is the video's.
    if (source && this.picture.src !== source && performance.now() >= this.pictureDue) {
      this.picture.src = source;
      this.pictureDue = performance.now() + 2000;
      this.showPicture(true);
    }
    this.button.dataset.verdict = sighting.verdict ?? '';
    setText(this.title, titleOf(sighting));
    setText(this.way, whereIs(sighting));
    setText(this.time, timeOfDay(sighting.first_ms));
    const score = sighting.score ? `${Math.round(sighting.score * 100)} %` : 'Your mark';
    setText(
      this.note,
      {confirmed: '✓ Confirmed', dismissed: 'Dismissed', none: score}[sighting.verdict ?? 'none'],
    );
  }
}

/**
 * From the aircraft, or from where it was last known to be.
 * @param {Sighting} sighting
 */
function whereIs(sighting) {
  const {aircraft, path, sightings} = flight.plan;
  const [from, to] = [aircraft ?? path.at(-1), sightings.get(sighting.sighting)];
  if (!sighting.place) return 'No position';
  return from && to ? wayTo(from, to) : '';
}

/**
 * @param {number} dismissed
 * @returns {[string, string]}
 */
function whyNoCards(dismissed) {
  const status = freshStatus();
  if (dismissed) return ['All are dismissed', 'New sightings will appear here.'];
  if (!status) return ['Waiting for the aircraft', 'Its sightings will appear here.'];
  if (!status.finds_sightings) {
    return [
      'Sightings are off',
      "Use --sightings DIR, or a folder under [sightings] in drone-feed's configuration.",
    ];
  }
  if (!status.inference) return ['Nothing is being detected', 'The Health panel has the cause.'];
  return ['Nothing sighted yet', 'Each object appears here once it has been seen a few times.'];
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
function alertTo(arrivals) {
  const found = arrivals.find(sighting => sighting.score);
  if (!found || performance.now() - alertedAt < ALERT_GAP_MS) return;
  alertedAt = performance.now();
  speak(`New sighting: ${found.label}, ${whereIs(found)}`);
  beep();
}

function showUnseen() {
  if (byId('sightings').scrollTop < 40) unseen = 0;
  byId('newer').hidden = !unseen;
  setText(byId('newer'), `↑ ${unseen} new`);
}

/** @param {Sighting[]} arrivals */
export function showSightings(arrivals = []) {
  const all = [...flight.sightings.values()].sort((a, b) => b.sighting - a.sighting);
  const kept = all.filter(sighting => sighting.verdict !== 'dismissed');
  const dismissed = all.length - kept.length;
  const listed = showsDismissed ? all : kept;
  const shown = new Map(listed.slice(0, mostCards).map(sighting => [sighting.sighting, sighting]));
  for (const [id, card] of cards) {
    if (shown.has(id)) continue;
    card.item.remove();
    cards.delete(id);
  }
  // A card that stays is never moved, so it keeps the focus and its place under a finger.
  let next = byId('cards').firstElementChild;
  for (const [id, sighting] of shown) {
    const card = cards.get(id) ?? new Card(id);
    cards.set(id, card);
    card.show(sighting);
    if (card.item === next) next = next.nextElementSibling;
    else byId('cards').insertBefore(card.item, next);
  }
  for (const {sighting} of arrivals) cards.get(sighting)?.button.classList.add('new');
  alertTo(arrivals);
  unseen += arrivals.length;
  showUnseen();

  explain(byId('no-sightings'), listed.length ? null : whyNoCards(dismissed));
  byId('older').hidden = listed.length <= mostCards;
  byId('dismissed').hidden = !dismissed;
  setText(byId('dismissed'), `${showsDismissed ? 'Hide' : 'Show'} ${dismissed} dismissed`);
  byId('sighting-count').hidden = !kept.length;
  setText(byId('sighting-count'), String(kept.length));
}

byId('sightings').onscroll = showUnseen;
byId('newer').onclick = () => byId('sightings').scrollTo(0, 0);
byId('older').onclick = () => {
  mostCards += CARDS_AT_ONCE;
  showSightings();
};
byId('dismissed').onclick = () => {
  showsDismissed = !showsDismissed;
  showSightings();
};
byId('sound').onclick = () => {
  audio?.close();
  audio = audio ? null : new AudioContext();
  setPressed(byId('sound'), Boolean(audio));
  beep();
};
