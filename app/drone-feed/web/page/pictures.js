// Fetches the sightings' pictures, few at a time, so the buttons and the video keep their share.
import {DOUBLE_TAP_MS, make, redraw, setText} from './dom.js';
import {REPLY_MS, Refusal, reach} from './requests.js';
import {flight} from './state.js';

const PICTURES_AT_ONCE = 2;
const KEPT_PICTURES = 400;
const PICTURE_RETRY_MS = 4000;
/** An object in view gets better pictures quickly, and the link is the video's. */
const BETTER_PICTURE_MS = 2000;

/** @type {Map<string, {source?: string, failure?: string, retryAt: number}>} Oldest first. */
const fetched = new Map();
/** @type {Set<string>} For the page as it was last painted, the most urgent first. */
const wantedPictures = new Set();
let fetching = 0;

/** @param {string} path */
async function fetchPicture(path) {
  const failure = fetched.get(path)?.failure;
  fetched.set(path, {failure, retryAt: Infinity});
  ++fetching;
  try {
    const reply = await reach(path, {signal: AbortSignal.timeout(REPLY_MS)});
    fetched.set(path, {source: URL.createObjectURL(await reply.blob()), retryAt: Infinity});
  } catch (error) {
    const isGone = error instanceof Refusal && error.status === 404;
    fetched.set(path, {
      failure: isGone ? 'No picture' : 'Not loaded',
      retryAt: performance.now() + PICTURE_RETRY_MS * (isGone ? 5 : 1),
    });
  }
  --fetching;
  for (const [old, {source}] of fetched) {
    if (fetched.size <= KEPT_PICTURES) break;
    if (wantedPictures.has(old)) continue;
    if (source) URL.revokeObjectURL(source);
    fetched.delete(old);
  }
  fetchWanted();
  redraw();
}

function fetchWanted() {
  for (const path of wantedPictures) {
    if (fetching === PICTURES_AT_ONCE || flight.link !== 'up') return;
    if (performance.now() >= (fetched.get(path)?.retryAt ?? 0)) fetchPicture(path);
  }
}

/** @param {() => void} paint in which pictures are shown or foreseen */
export function withPictures(paint) {
  wantedPictures.clear();
  paint();
  fetchWanted();
}

/** @param {string} [path] of a picture that will soon be shown */
export function foresee(path) {
  if (path) wantedPictures.add(path);
}

/** A picture, or the words for why there is none. */
export class Picture {
  image = make('img', {alt: '', hidden: true, draggable: false});
  note = make('small');
  element = make('span', {className: 'picture'}, this.image, this.note);
  /** The key of the sighting that it is of. */
  subject = '';
  /** Since when that can be seen, by performance.now(). */
  visibleSince = Infinity;
  changedAt = 0;

  constructor() {
    this.image.onload = () => {
      this.visibleSince = Math.min(this.visibleSince, performance.now());
      this.image.hidden = false;
      redraw();
      setTimeout(redraw, DOUBLE_TAP_MS + 10);
    };
    this.image.onerror = () => {
      this.visibleSince = Infinity;
      this.image.hidden = true;
      redraw();
    };
  }

  /** Whether it has been there for long enough to be looked at. */
  wasSeen() {
    return performance.now() - this.visibleSince > DOUBLE_TAP_MS;
  }

  /**
   * @param {string} subject
   * @param {string} [path]
   */
  show(subject, path) {
    const {image} = this;
    if (subject !== this.subject || !path) {
      Object.assign(this, {subject, visibleSince: Infinity, changedAt: -Infinity});
      image.hidden = true;
      image.removeAttribute('src');
    }
    if (performance.now() - this.changedAt > BETTER_PICTURE_MS) foresee(path);
    const {source = '', failure = ''} = path ? (fetched.get(path) ?? {}) : {failure: 'No picture'};
    const waiting = flight.link === 'up' ? '…' : 'Not loaded';
    const isBroken = image.src && image.complete && !image.naturalWidth;
    setText(this.note, image.hidden ? failure || (isBroken ? 'Damaged' : waiting) : '');
    if (source && image.src !== source) [image.src, this.changedAt] = [source, performance.now()];
  }
}
