// Which sightings are listed, and in what order. Nothing in the list moves or leaves until the
// pilot asks: one that is judged keeps its place, and a new one joins the end.
import {flight, isInFlight} from './state.js';
import {verdictOf} from './verdicts.js';
import {preference} from './view.js';
import {labelOf, runsInWords} from './wording.js';

/** @typedef {(sighting: Sighting) => boolean} Test */
/** @typedef {(a: Sighting, b: Sighting) => number} Order */

/** @type {Record<string, Test>} */
export const STAGES = {
  'To judge': sighting => !verdictOf(sighting),
  Confirmed: sighting => verdictOf(sighting) === 'confirmed',
  Dismissed: sighting => verdictOf(sighting) === 'dismissed',
  All: () => true,
};

/**
 * The pilot's word counts before the detector's, and a mark is the pilot's.
 * @param {Sighting} sighting
 */
export function likelihood(sighting) {
  const weight = {confirmed: 4, dismissed: -4, none: 0}[verdictOf(sighting) ?? 'none'];
  return weight + (sighting.score ?? 2);
}

/** @type {Record<string, Order>} */
export const ORDERS = {
  Likeliest: (a, b) => likelihood(b) - likelihood(a) || b.views - a.views,
  // A Pi has no clock, so only the runs' numbers can be trusted between one and the next.
  Newest: (a, b) => runRank(b) - runRank(a) || b.first_ms - a.first_ms,
};

/** @param {Sighting} sighting */
function runRank({run}) {
  return Number(run) || Number.MAX_SAFE_INTEGER;
}

export const ANY_KIND = 'Any';

export const choices = {
  stage: preference('stage'),
  kind: preference('kind'),
  order: preference('order'),
};

export const listing = {
  /** @type {Map<string, Sighting>} In order, each as it was last known. */
  entries: new Map(),
  /** @type {Set<string>} Those that have joined the end. */
  added: new Set(),
  /** @type {Set<string>} Those that had, and were then brought to the front. */
  fronted: new Set(),
  /** The place of the first that is on the screen. */
  first: 0,
  /** The pilot has begun to work on it. */
  isInUse: false,
  /** @type {Record<string, number>} Of each stage, within the chosen kind. */
  counts: {},
  /** @type {Map<string, Test>} The classes and the runs that there are to choose from. */
  kinds: new Map(),
  /** In the whole search. */
  unjudged: 0,
};

let listedSearch = flight.search;
let listedRevision = -1;
let isSortDue = true;

export function chosenStage() {
  return choices.stage.get() || 'To judge';
}

export function chosenKind() {
  return choices.kind.get() || ANY_KIND;
}

export function chosenOrder() {
  return choices.order.get() || (isInFlight() ? 'Newest' : 'Likeliest');
}

/** @param {Sighting[]} sightings */
function kindsOf(sightings) {
  /** @type {Map<string, Test>} */
  const kinds = new Map([[ANY_KIND, () => true]]);
  for (const label of [...new Set(sightings.map(one => one.label))].sort()) {
    kinds.set(labelOf({label}), one => one.label === label);
  }
  const runs = [...new Set(sightings.map(one => one.run))].sort();
  for (const run of runs[1] ? runs : [])
    kinds.set(`In ${runsInWords([run])}`, one => one.run === run);
  return kinds;
}

/** Counts the search's sightings, and gives those that the filters let through. */
function survey() {
  const all = [...flight.search.sightings.values()];
  listing.kinds = kindsOf(all);
  listing.unjudged = all.filter(STAGES['To judge']).length;
  // A filter that was left on from another search would hide this one.
  if (!flight.search.isLoading && !listing.kinds.has(chosenKind())) choices.kind.set('');
  const ofKind = all.filter(listing.kinds.get(chosenKind()) ?? (() => false));
  for (const stage in STAGES) listing.counts[stage] = ofKind.filter(STAGES[stage]).length;
  listedRevision = flight.search.revision;
  return ofKind.filter(STAGES[chosenStage()]);
}

/** @param {Set<string>} fronted the keys of those to put before all others */
export function relist(fronted = new Set()) {
  const order = ORDERS[chosenOrder()];
  const isFronted = (/** @type {Sighting} */ {key}) => Number(fronted.has(key));
  const sorted = survey().sort((a, b) => isFronted(b) - isFronted(a) || order(a, b));
  const entries = new Map(sorted.map(sighting => [sighting.key, sighting]));
  Object.assign(listing, {entries, fronted, added: new Set(), first: 0});
}

export function updateListing() {
  const {search} = flight;
  if (listedSearch !== search) {
    [listedSearch, isSortDue, listing.isInUse] = [search, true, false];
    relist();
  }
  // A long search is sorted when its first part has come, and again when all of it has.
  if (isSortDue && (!listing.entries.size || !(search.isLoading || listing.isInUse))) relist();
  isSortDue &&= search.isLoading;
  if (listedRevision === search.revision) return;
  for (const key of listing.entries.keys()) {
    const latest = search.sightings.get(key);
    if (latest) listing.entries.set(key, latest);
  }
  for (const sighting of survey()) {
    if (listing.entries.has(sighting.key)) continue;
    listing.entries.set(sighting.key, sighting);
    listing.added.add(sighting.key);
  }
}

/** @param {Sighting} sighting */
export function awaitsVerdict(sighting) {
  return !verdictOf(sighting) && !flight.search.withdrawn.has(sighting.key);
}
