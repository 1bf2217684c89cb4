// What the plan shows, and how it is moved, zoomed and tapped.
import {openDetail} from './detail.js';
import {byId, explain, redraw, setText} from './dom.js';
import {ORDERS} from './listing.js';
import {Drawing} from './plan.js';
import {aircraftSpot, farEnd, flight, freshStatus, isInFlight} from './state.js';
import {verdictOf} from './verdicts.js';
import {view} from './view.js';
import {area, isMark, runsInWords, sentence} from './wording.js';

/** @typedef {import('./plan.js').Point} Point */
/** @typedef {import('./plan.js').View} View */
/** @typedef {import('./plan.js').Placed} Placed */

const [SMALLEST_SPAN, FOLLOWED_SPAN] = [40, 120]; // metres

const canvas = /** @type {HTMLCanvasElement} */ (byId('plan'));

let mappedSearch = flight.search;
/** @type {Drawing | null} */
let drawing = null;
/** @type {Drawing | null} What the pilot was looking at when the finger came down. */
let touched = null;
/** All that the drawing depends on. */
let drawnFor = '';
/** @type {View | null} The pilot's own. Without one, the whole search is kept in view. */
let chosen = null;
let isFollowing = false;
let pointedOut = '';
/** @type {Aircraft & {spot?: Spot}} */
let lastKnown = {};
/** @type {Map<number, Point>} */
const fingers = new Map();
let dragged = 0;

/** @returns {Placed[]} the most important first */
function placedSightings() {
  const isPointed = (/** @type {Sighting} */ {key}) => Number(key === view.pointed);
  return [...flight.search.sightings.values()]
    .flatMap(sighting => {
      const verdict = verdictOf(sighting);
      const matters = isMark(sighting) || verdict === 'confirmed' || isPointed(sighting);
      const spot = sighting.spot ?? (matters && sighting.seen_from_spot);
      const isShown = verdict !== 'dismissed' || isPointed(sighting);
      return spot && isShown ? [{...sighting, spot, verdict}] : [];
    })
    .sort((a, b) => isPointed(b) - isPointed(a) || ORDERS.Likeliest(a, b));
}

/**
 * It leaves room for the key and the buttons. It holds still for as long as it will do, as a map
 * that creeps cannot be tapped.
 * @param {Spot[]} spots
 * @returns {View}
 */
function fit(spots) {
  let [left, top, right, bottom] = [Infinity, Infinity, -Infinity, -Infinity];
  for (const [x, y] of spots) {
    [left, top] = [Math.min(left, x), Math.min(top, y)];
    [right, bottom] = [Math.max(right, x), Math.max(bottom, y)];
  }
  const {clientWidth: width, clientHeight: height} = canvas;
  const scale = Math.min(
    Math.max(width - 130, 40) / Math.max(right - left, SMALLEST_SPAN),
    Math.max(height - 90, 40) / Math.max(bottom - top, SMALLEST_SPAN),
  );
  if (drawing?.width === width && drawing.height === height && drawing.view.scale > scale * 0.7) {
    const [from, to] = [drawing.pixelOf([left, top]), drawing.pixelOf([right, bottom])];
    if (from.x > 8 && from.y > 24 && to.x < width - 56 && to.y < height - 8) return drawing.view;
  }
  return {x: (left + right) / 2 + 20 / scale, y: (top + bottom) / 2 - 8 / scale, scale};
}

/**
 * @param {Spot} spot
 * @param {number} span in metres
 */
function closeUp([x, y], span) {
  return {x, y, scale: Math.min(canvas.clientWidth, canvas.clientHeight) / span};
}

/** @returns {[string, string]} */
function whyNoPlan() {
  const problem = freshStatus()?.aircraft.problem;
  if (freshStatus() && !flight.search.isLoading && !isInFlight()) {
    return ['Nothing in this search has a position', 'A position needs telemetry.'];
  }
  if (!problem || !isInFlight()) {
    return [`Waiting for ${farEnd()}`, 'The path and the sightings will be drawn here.'];
  }
  const advice = {
    'no GPS fix': 'The plan starts when the GPS has a fix.',
    'no telemetry': 'No telemetry. The plan needs the flight controller, under [mavlink] or [msp].',
  }[problem];
  return ['No position yet', advice ?? sentence(problem)];
}

/** @param {Placed[]} sightings */
function draw(sightings) {
  const {search} = flight;
  const spots = [...search.paths.values(), sightings.map(one => one.spot)].flat();
  if (lastKnown.spot) spots.push(lastKnown.spot);
  explain(byId('no-map'), spots.length ? null : whyNoPlan());
  canvas.hidden = !spots.length;
  if (!spots.length) return;

  const [first] = sightings;
  if (pointedOut !== view.pointed && first?.key === view.pointed) {
    chosen = closeUp(first.spot, Math.max(FOLLOWED_SPAN, 3 * (first.radius_m ?? 0)));
    [pointedOut, isFollowing] = [view.pointed, false];
  }
  if (chosen && isFollowing && lastKnown.spot)
    chosen = {...closeUp(lastKnown.spot, 1), scale: chosen.scale};
  drawing = new Drawing(canvas, chosen ?? fit(spots));
  drawing.drawFlights(search, lastKnown.spot);
  drawing.drawSightings(sightings, view.pointed);
  drawing.drawAircraft(lastKnown, Boolean(aircraftSpot()));
  drawing.drawNorthAndScale();
  canvas.ariaLabel = `The search from above, with ${sightings.length} sightings. The arrow keys move it.`;
}

export function showMap() {
  const {search} = flight;
  if (mappedSearch !== search) {
    [mappedSearch, chosen, drawing, isFollowing] = [search, null, null, false];
    [lastKnown, pointedOut, drawnFor] = [{}, '', ''];
  }
  const spot = isInFlight() && aircraftSpot();
  if (spot) lastKnown = {...flight.status?.aircraft, spot};
  if (!view.pointed) pointedOut = '';
  const {clientWidth: width, clientHeight: height} = byId('map');
  if (!width || view.sighting) return;

  const inputs = JSON.stringify([
    [width, height, chosen, view.pointed, flight.link, freshStatus()?.aircraft, spot],
    [
      search.revision,
      search.area,
      search.isLoading,
      [...search.paths.values()].map(path => path.length),
    ],
  ]);
  if (drawnFor !== inputs) draw(placedSightings());
  drawnFor = inputs;
  setText(byId('fit'), chosen || !lastKnown.spot ? 'Fit' : 'Follow');
  setText(byId('searched'), `Searched: ${area(search.area)}`);
  const unknown = search.runsWithoutCoverage;
  setText(byId('unrecorded'), unknown.length ? `Not recorded for ${runsInWords(unknown)}` : '');
}

/**
 * @param {number} factor
 * @param {Point} about pixels from the middle, which stay where they are
 * @param {Point} shift
 */
function move(factor, about = {x: 0, y: 0}, shift = {x: 0, y: 0}) {
  if (!drawing) return;
  const {x, y, scale: before} = chosen ?? drawing.view;
  const scale = Math.min(Math.max(before * factor, 0.001), 60);
  isFollowing &&= !shift.x && !shift.y;
  chosen = {
    x: x + about.x / before - (about.x + shift.x) / scale,
    y: y + about.y / before - (about.y + shift.y) / scale,
    scale,
  };
  redraw();
}

/** @param {MouseEvent} event */
function fromMiddle(event) {
  return {x: event.offsetX - canvas.clientWidth / 2, y: event.offsetY - canvas.clientHeight / 2};
}

canvas.addEventListener('pointerdown', event => {
  canvas.setPointerCapture(event.pointerId);
  if (!fingers.size) [dragged, touched] = [0, drawing];
  fingers.set(event.pointerId, fromMiddle(event));
});
canvas.addEventListener('pointermove', event => {
  const [from, to] = [fingers.get(event.pointerId), fromMiddle(event)];
  if (!from) return;
  fingers.set(event.pointerId, to);
  dragged += Math.hypot(to.x - from.x, to.y - from.y);
  const other = [...fingers.values()].find(finger => finger !== to);
  if (other) {
    const gap = (/** @type {Point} */ {x, y}) => Math.hypot(x - other.x, y - other.y) + 1;
    move(gap(to) / gap(from), other);
  } else if (dragged > 8) {
    move(1, from, {x: to.x - from.x, y: to.y - from.y});
  }
});
canvas.addEventListener('lostpointercapture', event => fingers.delete(event.pointerId));
canvas.addEventListener('click', event => {
  const hit = dragged > 8 ? [] : (touched?.hitBy({x: event.offsetX, y: event.offsetY}) ?? []);
  if (hit.length) openDetail(hit[0].key, hit);
});
canvas.addEventListener(
  'wheel',
  event => {
    event.preventDefault();
    move(2 ** (-event.deltaY / 400), fromMiddle(event));
  },
  {passive: false},
);
canvas.addEventListener('keydown', event => {
  const x = Number(event.key === 'ArrowLeft') - Number(event.key === 'ArrowRight');
  const y = Number(event.key === 'ArrowUp') - Number(event.key === 'ArrowDown');
  if (x || y) move(1, undefined, {x: 40 * x, y: 40 * y});
});
byId('zoom-in').onclick = () => move(1.6);
byId('zoom-out').onclick = () => move(1 / 1.6);
byId('fit').onclick = () => {
  const {spot} = lastKnown;
  chosen = spot && !chosen ? closeUp(spot, FOLLOWED_SPAN) : null;
  [isFollowing, drawing, drawnFor] = [Boolean(chosen), null, ''];
  redraw();
};
new ResizeObserver(redraw).observe(byId('map'));
