// The link to drone-feed, and all that it has told of this run.
import {Plan} from './plan.js';
import {sentence} from './wording.js';

const SILENCE_MS = 4000;
const RETRY_MS = 1000;
const REPLY_MS = 10000;

export const flight = {
  /** @type {'connecting' | 'up' | 'down'} */
  link: 'connecting',
  /** @type {Status | null} The last, which is old while the link is down. */
  status: null,
  /** @type {Map<number, Sighting>} */
  sightings: new Map(),
  /** Another run gets another. */
  plan: new Plan(),
  /** Stands for this run until it has a number. */
  runName: '',
  /** @type {string[]} */
  styles: [],
};

/** The status, unless it is old. */
export function freshStatus() {
  return flight.link === 'up' ? flight.status : null;
}

/**
 * Stays connected from now on.
 * @param {(arrivals: Sighting[]) => void} onChange
 */
export function follow(onChange) {
  /** @type {EventSource} */
  let events;
  let lastEvent = '';
  let timer = 0;
  let statusCount = 0;

  // A link that has faded closes nothing, so silence counts as its end.
  function expectMore() {
    clearTimeout(timer);
    timer = setTimeout(drop, SILENCE_MS);
  }

  function drop() {
    events.close();
    clearTimeout(timer);
    timer = setTimeout(connect, RETRY_MS);
    flight.link = 'down';
    onChange([]);
  }

  function connect() {
    events = new EventSource(address(lastEvent ? `api/events?after=${lastEvent}` : 'api/events'));
    expectMore();
    events.onerror = drop;
    events.addEventListener('start', ({data}) => {
      const {resumed, run, styles} = JSON.parse(data);
      flight.styles = styles;
      if (resumed) return;
      Object.assign(flight, {sightings: new Map(), plan: new Plan(), runName: run, status: null});
      [lastEvent, statusCount] = ['', 0];
    });
    events.addEventListener('status', ({data}) => {
      expectMore();
      ++statusCount;
      Object.assign(flight, {link: 'up', status: JSON.parse(data)});
      onChange([]);
    });
    /** @type {PlanUpdate | undefined} It is sent again unless the journal's event came too. */
    let update;
    events.addEventListener('plan', ({data}) => {
      update = /** @type {PlanUpdate} */ (JSON.parse(data));
      flight.plan.aircraft = update.aircraft;
    });
    events.addEventListener('journal', ({data, lastEventId}) => {
      if (update) flight.plan.extend(update);
      lastEvent = lastEventId;
      const arrivals = String(data)
        .split('\n')
        .flatMap(line => enter(JSON.parse(line)));
      // What comes with the first status was seen before the page was opened.
      onChange(statusCount > 1 ? arrivals : []);
    });
  }

  connect();
}

/**
 * @param {JournalEntry} entry
 * @returns {Sighting[]} the entry, if it is a new sighting
 */
function enter(entry) {
  if ('withdrawn' in entry) flight.sightings.delete(entry.withdrawn);
  if (!('sighting' in entry)) return [];
  const isNew = !flight.sightings.has(entry.sighting);
  flight.sightings.set(entry.sighting, entry);
  return isNew ? [entry] : [];
}

/**
 * The page's own address may hold a user and password, which fetch() refuses.
 * @param {string} path
 */
export function address(path) {
  return new URL(path, location.origin + location.pathname).href;
}

/**
 * Where a verdict on a sighting of this run goes, even after a restart.
 * @param {number} id
 */
export function verdictPath(id) {
  return `api/runs/${flight.status?.run ?? flight.runName}/sightings/${id}`;
}

/**
 * Why drone-feed refused a request.
 * @param {Response} reply
 */
export async function reasonOf(reply) {
  const body = await reply.json().catch(() => ({error: `the request failed (${reply.status})`}));
  return sentence(body.error);
}

/**
 * Gets JSON, or posts it. It fails with a sentence for the pilot.
 * @param {string} path
 * @param {object} [body]
 */
export async function ask(path, body) {
  const posting = body && {method: 'POST', body: JSON.stringify(body)};
  const reply = await fetch(address(path), {
    ...posting,
    signal: AbortSignal.timeout(REPLY_MS),
  }).catch(() => {
    throw new Error('The aircraft did not answer. Check the Wi-Fi, and try again.');
  });
  if (!reply.ok) throw new Error(await reasonOf(reply));
  return reply.json();
}
