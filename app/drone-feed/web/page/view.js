// Where the pilot is. It lives in the address, so Back and a reload work as on any site.
import {DOUBLE_TAP_MS, holdVerdicts, redraw} from './dom.js';

export const PANELS = ['sightings', 'map', 'controls', 'health', 'files'];

const HOME = {
  tab: PANELS[0],
  /** The number of a run, if an earlier search is shown. */
  search: '',
  /** The key of the one that is shown at large. */
  sighting: '',
  /** The key of the one that the map points out. */
  pointed: '',
  /** What covers the panels: "video", or the question about a new search. */
  cover: '',
};

/** @typedef {typeof HOME} PageView */

export const view = {...HOME};
let isGoingBack = false;
let lastTap = {x: 0, y: 0, timeStamp: 0, hasMovedOn: false};

function readAddress() {
  const given = new URLSearchParams(location.hash.slice(1));
  for (const name of /** @type {(keyof PageView)[]} */ (Object.keys(HOME))) {
    view[name] = given.get(name) ?? HOME[name];
  }
  if (!PANELS.includes(view.tab)) view.tab = HOME.tab;
  isGoingBack = false;
  holdVerdicts();
  redraw();
}

/**
 * @param {Partial<PageView>} change
 * @param {boolean} isStep which Back takes back
 */
function writeAddress(change, isStep) {
  const given = Object.entries(Object.assign(view, change)).filter(([, value]) => value);
  const target = new URL(document.URL);
  target.hash = String(new URLSearchParams(given));
  try {
    if (isStep) history.pushState({isStep}, '', target);
    else history.replaceState(history.state, '', target);
  } catch {
    // Safari allows only so many in a row. The page moves on all the same.
  }
  holdVerdicts();
  redraw();
}

/** @param {Partial<PageView>} change */
export function goTo(change) {
  lastTap.hasMovedOn = true;
  writeAddress(change, true);
}

/** @param {Partial<PageView>} change */
export function amendView(change) {
  writeAddress(change, false);
}

/**
 * Closes what goTo() opened, so that Back does not open it again.
 * @param {'sighting' | 'cover'} layer
 */
export function leave(layer) {
  if (!view[layer] || isGoingBack) return;
  lastTap.hasMovedOn = true;
  isGoingBack = Boolean(history.state?.isStep);
  if (isGoingBack) history.back();
  else amendView({[layer]: ''});
}

/**
 * A choice that outlives a reload, where the browser allows that.
 * @param {string} name
 */
export function preference(name) {
  let value = '';
  try {
    value = sessionStorage[name] ?? '';
  } catch {
    // Storage is blocked.
  }
  return {
    get: () => value,
    /** @param {string} chosen */
    set(chosen) {
      value = chosen;
      redraw();
      try {
        sessionStorage[name] = chosen;
      } catch {
        // Storage is blocked.
      }
    },
  };
}

/**
 * The second half of a double tap would land on whatever the first has brought up.
 * @param {MouseEvent} tap
 */
function dropSecondTap(tap) {
  const THUMB_PIXELS = 30;
  const {x, y, timeStamp} = tap;
  const isSecond =
    timeStamp - lastTap.timeStamp < DOUBLE_TAP_MS &&
    Math.hypot(x - lastTap.x, y - lastTap.y) < THUMB_PIXELS;
  // A key's click has no detail.
  if (isSecond && lastTap.hasMovedOn && tap.detail) {
    tap.preventDefault();
    tap.stopPropagation();
  } else {
    lastTap = {x, y, timeStamp, hasMovedOn: false};
  }
}

addEventListener('click', dropSecondTap, {capture: true});
addEventListener('popstate', readAddress);
readAddress();
