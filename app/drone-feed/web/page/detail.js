// One sighting at large, with its coordinates, the pilot's verdict and the way to the next.
import {
  areVerdictsHeld,
  byId,
  holdVerdicts,
  onSwipe,
  setDisabled,
  setOpen,
  setPressed,
  setText,
  showFacts,
  toast,
} from './dom.js';
import {awaitsVerdict, listing} from './listing.js';
import {Picture, foresee} from './pictures.js';
import {aircraftSpot, flight, freshStatus, isInFlight} from './state.js';
import {judge, verdictOf} from './verdicts.js';
import {amendView, goTo, leave, view} from './view.js';
import {
  capitalised,
  coordinates,
  counted,
  dateAndTime,
  isMark,
  playingTime,
  runsInWords,
  segmentName,
  sureness,
  titleOf,
  wayTo,
} from './wording.js';

const dialog = /** @type {HTMLDialogElement} */ (byId('detail'));
const field = /** @type {HTMLInputElement} */ (byId('coordinates'));
const [crop, surroundings] = [new Picture(), new Picture()];

/** @type {Sighting | undefined} It stays, whatever becomes of it in the search. */
let atLarge;
/** @type {Sighting[]} Those that Next and Previous lead to, if they are not the list's. */
let group = [];

/**
 * @param {string} key
 * @param {Sighting[]} among
 */
export function openDetail(key, among = []) {
  group = among;
  goTo({sighting: key});
}

/** Those before and after the one that is shown, the nearest first. */
function neighbours() {
  const isShown = (/** @type {Sighting} */ {key}) => key === atLarge?.key;
  const row = group.some(isShown)
    ? group.map(one => flight.search.sightings.get(one.key) ?? one)
    : [...listing.entries.values()];
  const place = row.findIndex(isShown);
  return place < 0 ? [[], []] : [row.slice(0, place).reverse(), row.slice(place + 1)];
}

/** @param {Sighting} sighting */
function particularsOf(sighting) {
  const {place, spot, radius_m: radius = 0, recording, run} = sighting;
  /** @type {import('./dom.js').Fact[]} */
  const facts = [];
  const [aircraft, start] = [isInFlight() && aircraftSpot(), flight.search.paths.get(run)?.[0]];
  if (place) {
    facts.push([
      sighting.moving ? 'Moving; last seen' : 'Position',
      `Within ${Math.ceil(radius)} m`,
    ]);
    if (spot && aircraft) facts.push(['From the aircraft', wayTo(aircraft, spot, true)]);
    if (spot && start) facts.push(['From take-off', wayTo(start, spot, true)]);
  } else {
    facts.push(['No position', capitalised(sighting.no_position ?? '')]);
  }
  facts.push([capitalised(runsInWords([run])), dateAndTime(sighting.first_ms)]);
  if (recording) {
    const time = playingTime(sighting.recording_seconds ?? 0);
    facts.push(['Recording', `${segmentName(recording)}, at ${time}`]);
  }
  return facts;
}

/** @param {Sighting} sighting */
function showPictures({key, box, ...sighting}) {
  crop.show(key, sighting.crop);
  surroundings.show(key, sighting.around);
  // A mark's picture is already the whole frame.
  byId('around').hidden = surroundings.image.hidden || sighting.score === undefined;
  const [left, top, right, bottom] = (box ?? [0, 0, 1, 1]).map(side => 100 * side);
  byId('box').style.inset = `${top}% ${100 - right}% ${100 - bottom}% ${left}%`;
}

/** @param {Sighting} sighting */
function showPosition({place, seen_from: seenFrom}) {
  const given = place ?? seenFrom;
  byId('position').hidden = !given;
  byId('position-note').hidden = Boolean(place);
  if (!given) return;
  if (field.value !== coordinates(given)) field.value = coordinates(given);
  const point = field.value.replace(' ', '');
  const isApple = /iPhone|iPad|Macintosh/.test(navigator.userAgent);
  const target = isApple ? `maps://?ll=${point}&q=${point}` : `geo:${point}?q=${point}`;
  byId('open-map').setAttribute('href', target);
}

/** @param {Sighting} sighting */
function warningAbout({key}) {
  const {sightings, withdrawn, isLoading} = flight.search;
  if (withdrawn.has(key)) return 'This turned out to be an earlier sighting, and has joined it.';
  if (!freshStatus())
    return flight.link === 'connecting' ? '' : 'There is no link, so no verdict can be given.';
  return sightings.has(key) || isLoading ? '' : 'This is of an earlier search.';
}

/** @param {Sighting} sighting */
function showVerdict(sighting) {
  const verdict = verdictOf(sighting);
  const isOff = areVerdictsHeld() || !freshStatus() || flight.search.withdrawn.has(sighting.key);
  dialog.dataset.stage = verdict ?? '';
  for (const [id, given, before, after] of [
    ['confirm', 'confirmed', 'Confirm', '✓ Confirmed'],
    ['dismiss', 'dismissed', 'Dismiss', '✕ Dismissed'],
  ]) {
    setPressed(byId(id), verdict === given);
    setText(byId(id), verdict === given ? after : before);
    setDisabled(byId(id), isOff);
  }
  byId('detail-error').hidden = !warningAbout(sighting);
  setText(byId('detail-error'), warningAbout(sighting));
}

export function showDetail() {
  const [key, previous] = [view.sighting, atLarge];
  atLarge =
    flight.search.sightings.get(key) ??
    [previous, listing.entries.get(key), ...group].find(one => one?.key === key);
  if (key && !atLarge && !flight.search.isLoading) amendView({sighting: ''});
  setOpen(dialog, Boolean(atLarge));
  // Nothing outside a modal dialog can be seen or pressed.
  const toastHolder = atLarge ? dialog : document.body;
  if (byId('toast').parentElement !== toastHolder)
    toastHolder.append(byId('toast'), byId('spoken'));
  if (!atLarge) return;
  if (previous?.key !== key) {
    holdVerdicts();
    byId('around').classList.remove('large');
    setText(byId('copy'), 'Copy');
  }

  const [before, after] = neighbours();
  setText(byId('detail-title'), titleOf(atLarge));
  const evidence = isMark(atLarge)
    ? 'Your mark'
    : `${sureness(atLarge)}, ${counted(atLarge.views, 'view')}`;
  setText(byId('evidence'), evidence);
  setText(byId('progress'), `${before.length + 1} of ${before.length + 1 + after.length}`);
  setDisabled(byId('previous'), !before.length);
  setDisabled(byId('next'), !after.length);
  setDisabled(byId('point-out'), !(atLarge.spot ?? atLarge.seen_from_spot));
  showPictures(atLarge);
  showPosition(atLarge);
  showFacts(byId('detail-facts'), particularsOf(atLarge));
  showVerdict(atLarge);
  for (const coming of [after[0], after.find(awaitsVerdict)]) {
    foresee(coming?.crop);
    foresee(coming?.around);
  }
}

/** @param {number} step */
function stepBy(step) {
  const [other] = neighbours()[Number(step > 0)];
  if (other) amendView({sighting: other.key});
}

/**
 * Pressing the verdict that it has takes that back. A first verdict leads on to the next.
 * @param {Verdict} pressed
 * @param {Event} tap
 */
function decide(pressed, tap) {
  if (!atLarge || areVerdictsHeld(tap) || flight.search.withdrawn.has(atLarge.key)) return;
  const [{key}, before] = [atLarge, verdictOf(atLarge)];
  const comeBack = () => view.sighting && amendView({sighting: key});
  if (!judge([atLarge], before === pressed ? null : pressed, comeBack)) return;
  holdVerdicts();
  const next = neighbours()[1].find(awaitsVerdict);
  if (next && !before) amendView({sighting: next.key});
}

function pointOut() {
  if (atLarge?.spot ?? atLarge?.seen_from_spot) {
    goTo({tab: 'map', pointed: view.sighting, sighting: '', cover: ''});
  } else {
    toast('It has no position, so it is not on the map.');
  }
}

byId('crop').append(crop.element);
byId('around').prepend(surroundings.element);
crop.image.alt = 'Close up';
surroundings.image.alt = 'Its surroundings';
byId('confirm').onclick = tap => decide('confirmed', tap);
byId('dismiss').onclick = tap => decide('dismissed', tap);
byId('previous').onclick = () => stepBy(-1);
byId('next').onclick = () => stepBy(1);
byId('point-out').onclick = pointOut;
byId('close').onclick = () => leave('sighting');
byId('around').onclick = () => byId('around').classList.toggle('large');
onSwipe(byId('pictures'), stepBy);
dialog.addEventListener('cancel', event => {
  event.preventDefault();
  leave('sighting');
});
// A browser may close it without asking.
dialog.addEventListener('close', () => atLarge && !dialog.open && leave('sighting'));
dialog.addEventListener('keydown', event => {
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  const step = {ArrowLeft: -1, ArrowRight: 1}[event.key];
  if (step && event.target !== field) stepBy(step);
  // A key that is held down would judge one after another.
  if (event.repeat && event.key === 'Enter') event.preventDefault();
  if (event.repeat) return;
  if (event.key === 'c') decide('confirmed', event);
  if (event.key === 'd') decide('dismissed', event);
  if (event.key === 'm') pointOut();
});
// navigator.clipboard needs HTTPS.
byId('copy').onclick = () => {
  field.focus();
  field.setSelectionRange(0, field.value.length);
  setText(byId('copy'), document.execCommand('copy') ? '✓' : 'Failed');
  byId('copy').focus();
};
