// Stays connected to drone-feed, and passes on what it tells.
import {alertTo, isListening} from './alerts.js';
import {redraw, toast} from './dom.js';
import {REPLY_MS, Refusal} from './requests.js';
import {Search, flight} from './state.js';
import {eventReader, readStream} from './streams.js';
import {amendView, view} from './view.js';

const SILENCE_MS = 4000;
const RETRY_MS = 1000;

/** @type {AbortController | null} */
let connection = null;
/** As in the view. */
let followedSearch = view.search;
let lastEvent = '';
let linkTimer = 0;

function disconnect() {
  connection?.abort();
  connection = null;
  clearTimeout(linkTimer);
}

/** @param {unknown} [cause] */
function drop(cause) {
  disconnect();
  const refusal = cause instanceof Refusal ? cause : null;
  flight.link = !refusal ? 'down' : refusal.status === 401 ? 'locked' : 'refused';
  flight.refusal = refusal?.message ?? '';
  linkTimer = setTimeout(connect, RETRY_MS);
  if (flight.link === 'refused' && followedSearch) {
    toast(`That search cannot be opened. ${flight.refusal}`, {failed: true});
    amendView({search: '', sighting: ''});
  }
  redraw();
}

/**
 * A link that has faded closes nothing, so silence counts as its end.
 * @param {number} milliseconds
 */
function expectMore(milliseconds) {
  clearTimeout(linkTimer);
  linkTimer = setTimeout(drop, milliseconds);
}

/**
 * @param {string} name
 * @param {string} data
 * @param {string} [id]
 */
function takeEvent(name, data, id) {
  if (name === 'start') {
    /** @type {Start} */
    const start = JSON.parse(data);
    Object.assign(flight, {styles: start.styles, isReview: start.is_review});
    if (!start.resumed) [flight.search, lastEvent] = [new Search(), ''];
    flight.search.isPresent = start.is_present;
  } else if (name === 'status') {
    Object.assign(flight, {link: 'up', status: JSON.parse(data), statusTime: performance.now()});
  } else if (name === 'search') {
    alertTo(flight.search.take(JSON.parse(data)));
  }
  lastEvent = id ?? lastEvent;
  redraw();
}

function connect() {
  disconnect();
  const {signal} = (connection = new AbortController());
  const query = new URLSearchParams({search: followedSearch || 'present', after: lastEvent});
  const read = eventReader(takeEvent);
  // An earlier search has to be read from the disk first.
  expectMore(followedSearch ? REPLY_MS : SILENCE_MS);
  readStream(`api/events?${query}`, signal, bytes => {
    expectMore(SILENCE_MS);
    read(bytes);
  })
    .catch(error => error)
    .then(cause => signal.aborted || drop(cause));
}

/** Follows the search that the view names. A page that nobody sees or hears gives up its place. */
export function tendLink() {
  const isWanted = !document.hidden || isListening();
  if (followedSearch !== view.search) {
    [followedSearch, lastEvent, flight.search] = [view.search, '', new Search(!view.search)];
  } else if (isWanted && (connection || flight.link !== 'connecting')) {
    return;
  }
  flight.link = 'connecting';
  if (isWanted) connect();
  else disconnect();
}
