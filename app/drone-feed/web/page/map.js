// What the plan shows, and how it is moved, zoomed and tapped.
import {openDetail} from './detail.js';
import {byId, explain, setText} from './dom.js';
import {flight, freshStatus} from './link.js';
import {Drawing} from './plan.js';
import {sentence} from './wording.js';

/** @typedef {import('./plan.js').Point} Point */
/** @typedef {import('./plan.js').View} View */

const [SMALLEST_SPAN, FOLLOWED_SPAN] = [40, 120]; // metres
const TAP_RADIUS = 26; // pixels

const canvas = /** @type {HTMLCanvasElement} */ (byId('plan'));

let shownPlan = flight.plan;
/** @type {Drawing | null} */
let drawing = null;
/** @type {View | null} The pilot's own. Without one, the whole flight is kept in view. */
let chosen = null;
let isFollowing = false;
/** @type {Aircraft & {spot?: Spot}} */
let lastKnown = {};
/** @type {Map<number, Point>} */
const fingers = new Map();
let dragged = 0;

function placedSightings() {
  return [...flight.sightings.values()]
    .flatMap(sighting => {
      const spot = sighting.place && flight.plan.sightings.get(sighting.sighting);
      return spot && sighting.verdict !== 'dismissed' ? [{...sighting, spot}] : [];
    })
    .sort((a, b) => b.sighting - a.sighting);
}

/**
 * It leaves room for the buttons on the right.
 * @param {Spot[]} spots
 */
function fit(spots) {
  let [left, top, right, bottom] = [Infinity, Infinity, -Infinity, -Infinity];
  for (const [x, y] of spots) {
    [left, top] = [Math.min(left, x), Math.min(top, y)];
    [right, bottom] = [Math.max(right, x), Math.max(bottom, y)];
  }
  const scale = Math.min(
    Math.max(canvas.clientWidth - 140, 40) / Math.max(right - left, SMALLEST_SPAN),
    Math.max(canvas.clientHeight - 64, 40) / Math.max(bottom - top, SMALLEST_SPAN),
  );
  return {x: (left + right) / 2 + 20 / scale, y: (top + bottom) / 2, scale};
}

/** @returns {[string, string]} */
function whyNoPlan() {
  const problem = freshStatus()?.aircraft.problem;
  if (!problem) return ['Waiting for the aircraft', 'Its path and sightings will be drawn here.'];
  return [
    'No position yet',
    problem === 'no GPS fix'
      ? 'The plan starts when the GPS has a fix.'
      : `${sentence(problem)} The plan needs the flight controller, under [mavlink] or [msp].`,
  ];
}

export function showMap() {
  const {plan} = flight;
  if (shownPlan !== plan) [shownPlan, chosen, isFollowing, lastKnown] = [plan, null, false, {}];
  const spot = freshStatus() && plan.aircraft;
  if (spot) lastKnown = {...flight.status?.aircraft, spot};
  const middle = lastKnown.spot ?? plan.path[0];
  explain(byId('no-map'), middle ? null : whyNoPlan());
  canvas.hidden = !middle;
  if (!middle || !canvas.clientWidth) return;

  const sightings = placedSightings();
  if (chosen && isFollowing) [chosen.x, chosen.y] = middle;
  const view = chosen ?? fit([middle, ...plan.path, ...sightings.map(one => one.spot)]);
  drawing = new Drawing(canvas, plan, view);
  drawing.drawFlight(lastKnown.spot);
  drawing.drawSightings(sightings);
  drawing.drawAircraft(lastKnown, Boolean(spot));
  drawing.drawNorthAndScale();
  setText(byId('fit'), chosen ? 'Fit' : 'Follow');
  canvas.ariaLabel = `The flight from above, with ${sightings.length} sightings. The arrow keys move it.`;
}

/**
 * @param {number} factor
 * @param {Point} about pixels from the middle, which stay where they are
 * @param {Point} shift
 */
function move(factor, about = {x: 0, y: 0}, shift = {x: 0, y: 0}) {
  if (!drawing) return;
  const {x, y, scale: before} = drawing.view;
  const scale = Math.min(Math.max(before * factor, 0.001), 60);
  isFollowing &&= !shift.x && !shift.y;
  chosen = {
    x: x + about.x / before - (about.x + shift.x) / scale,
    y: y + about.y / before - (about.y + shift.y) / scale,
    scale,
  };
  showMap();
}

/** @param {MouseEvent} event */
function fromMiddle(event) {
  return {x: event.offsetX - canvas.clientWidth / 2, y: event.offsetY - canvas.clientHeight / 2};
}

canvas.addEventListener('pointerdown', event => {
  canvas.setPointerCapture(event.pointerId);
  if (!fingers.size) dragged = 0;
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
  if (!drawing || dragged > 8) return;
  let [nearest, least] = [0, TAP_RADIUS];
  for (const {sighting, spot} of placedSightings()) {
    const {x, y} = drawing.pixelOf(spot);
    const gap = Math.hypot(x - event.offsetX, y - event.offsetY);
    if (gap < least) [nearest, least] = [sighting, gap];
  }
  if (nearest) openDetail(nearest);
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
  isFollowing = !chosen;
  const scale = Math.min(canvas.clientWidth, canvas.clientHeight) / FOLLOWED_SPAN;
  chosen = isFollowing ? {x: 0, y: 0, scale} : null;
  showMap();
};
new ResizeObserver(showMap).observe(byId('map'));
