// Sends the pilot's verdicts. The page shows each at once, and takes it back if it does not arrive.
import {redraw, toastFailure, toastOutcome} from './dom.js';
import {noLink, post} from './requests.js';
import {flight, freshStatus} from './state.js';
import {counted, titleOf} from './wording.js';

/** With the pictures' two, this leaves a connection for the other buttons. */
const VERDICTS_AT_ONCE = 3;

/** @type {Map<string, {verdict: Verdict}>} The latest for each key, until it is answered. */
const unansweredVerdicts = new Map();
/** Each batch waits for the one before, so the last word on a sighting stands. */
let sending = Promise.resolve();

/** @param {Sighting} sighting */
export function verdictOf(sighting) {
  return (unansweredVerdicts.get(sighting.key) ?? sighting).verdict ?? null;
}

/** @typedef {{sighting: Sighting, verdict: Verdict}} Decision */

/**
 * @param {Decision[]} decisions
 * @param {string} done what to say once drone-feed has them
 * @param {() => void} [undo]
 */
async function sendBatch(decisions, done, undo) {
  const left = [...decisions];
  /** @type {Error[]} */
  const errors = [];
  let outcome = {};
  const sendRest = async () => {
    for (let decision; (decision = left.shift());) {
      const {sighting, verdict} = decision;
      try {
        outcome = {...(await post(sighting.key, {verdict})), ...outcome};
        (flight.search.sightings.get(sighting.key) ?? sighting).verdict = verdict;
      } catch (error) {
        errors.push(/** @type {Error} */ (error));
      }
      if (unansweredVerdicts.get(sighting.key) === decision)
        unansweredVerdicts.delete(sighting.key);
      ++flight.search.revision;
      redraw();
    }
  };
  await Promise.all(Array.from({length: VERDICTS_AT_ONCE}, sendRest));
  if (!errors.length) return toastOutcome(done, outcome, undo);
  const lost = decisions[1]
    ? `${errors.length} of ${decisions.length}`
    : titleOf(decisions[0].sighting);
  toastFailure(new Error(`No verdict on ${lost}. ${errors[0].message}`));
}

/** @param {Parameters<typeof sendBatch>} batch */
function queueBatch(...batch) {
  if (!freshStatus()) {
    toastFailure(noLink());
    return false;
  }
  for (const decision of batch[0]) unansweredVerdicts.set(decision.sighting.key, decision);
  ++flight.search.revision;
  redraw();
  sending = sending.then(() => sendBatch(...batch));
  return true;
}

/**
 * @param {Sighting[]} sightings
 * @param {Verdict} verdict
 * @param {() => void} onUndo goes back to them
 * @returns whether it is on its way
 */
export function judge(sightings, verdict, onUndo) {
  const before = sightings.map(sighting => ({sighting, verdict: verdictOf(sighting)}));
  const deed = {confirmed: 'Confirmed', dismissed: 'Dismissed', none: 'Reset'}[verdict ?? 'none'];
  return queueBatch(
    sightings.map(sighting => ({sighting, verdict})),
    `${deed} ${sightings[1] ? counted(sightings.length, 'sighting') : titleOf(sightings[0])}.`,
    () => queueBatch(before, 'Undone.') && onUndo(),
  );
}

addEventListener('beforeunload', event => unansweredVerdicts.size && event.preventDefault());
