// The strip under the video, and the panel with the whole story.
import {byId, make, setText, showFacts} from './dom.js';
import {flight, freshStatus} from './state.js';
import {capitalised, coordinates, sentence, size} from './wording.js';

/** @typedef {import('./dom.js').Fact} Fact */
/** @typedef {[value: string, level?: Level]} Reading */

const UNKNOWN = '–';
const LITTLE_SPACE = 500e6;
const GLANCE = ['Coral', 'Video', 'Results', 'GPS', 'Power', 'Free'];

/**
 * @param {Status} status
 * @returns {Reading}
 */
function coral({inference}) {
  if (!inference) return ['Off', 'bad'];
  if (inference.backend === 'cpu') return ['CPU'];
  if (inference.state === 'waiting') return ['Absent', 'bad'];
  if (inference.state !== 'ready') return ['Fault', 'bad'];
  return inference.simulated ? ['Sim', 'poor'] : ['Ready'];
}

/**
 * @param {Status} status
 * @returns {Reading}
 */
function gps({aircraft: {place, satellites, problem}}) {
  if (place) return [satellites ? `${satellites} sats` : 'Fix'];
  if (problem === 'no telemetry') return ['None', 'poor'];
  return [problem === 'no GPS fix' ? 'No fix' : 'Lost', 'bad'];
}

/**
 * @param {Status} status
 * @returns {Reading}
 */
function power({undervoltage, aircraft: {battery_volts: volts}}) {
  return undervoltage ? ['Low', 'bad'] : [volts ? `${volts.toFixed(1)} V` : UNKNOWN];
}

/**
 * @param {Status} status
 * @returns {Reading}
 */
function space({free_bytes: bytes}) {
  return bytes === null ? [UNKNOWN] : [size(bytes), bytes < LITTLE_SPACE ? 'poor' : 'good'];
}

/**
 * @param {Status} status
 * @param {'frame_rate' | 'inference_rate'} name
 * @returns {Reading}
 */
function rate({inference, has_signal: hasSignal}, name) {
  if (!inference) return [UNKNOWN];
  const value = hasSignal ? inference[name] : 0;
  return [`${Math.round(value)}/s`, value ? 'good' : 'bad'];
}

/** @param {Inference | null} inference */
function describeCoral(inference) {
  if (!inference) return 'Not in use, as inference has not started';
  if (inference.backend === 'cpu') return 'None; the model runs on the CPU';
  return [
    inference.simulated ? 'Simulated' : 'On USB',
    inference.state,
    inference.temperature && `${Math.round(inference.temperature)} °C`,
    inference.faults && `${inference.faults} faults so far`,
  ]
    .filter(Boolean)
    .join(', ');
}

/**
 * @param {Status} status
 * @returns {Fact[]}
 */
function factsOf(status) {
  const {inference, aircraft, settings} = status;
  const age = inference?.result_age_ms ?? null;
  const recording =
    settings.record === null
      ? 'No folder is set'
      : !settings.record
        ? 'Stopped'
        : status.recording
          ? 'Running'
          : 'Failing';
  return [
    ['Coral', describeCoral(inference), coral(status)[1]],
    ['Frames', ...rate(status, 'frame_rate')],
    ['Results', ...rate(status, 'inference_rate')],
    ['Age of a result', age === null ? UNKNOWN : `${age} ms`],
    ['GPS', aircraft.place ? gps(status)[0] : capitalised(aircraft.problem ?? ''), gps(status)[1]],
    ['Position', aircraft.place ? coordinates(aircraft.place) : UNKNOWN],
    ['Height', aircraft.place ? `${aircraft.height_m} m above take-off` : UNKNOWN],
    ['Battery', aircraft.battery_volts ? `${aircraft.battery_volts} V` : 'Not reported'],
    ["Pi's supply", status.undervoltage ? 'Too low' : 'No alarm', power(status)[1]],
    ['Recording', recording, recording === 'Failing' ? 'bad' : 'good'],
    ['Free space', status.free_bytes === null ? 'No folder is in use' : space(status)[0]],
    ['Viewers', String(status.viewers)],
  ];
}

/**
 * @param {Status} status
 * @returns {[title: string, text: string] | undefined}
 */
export function whyNothingIsFound(status) {
  const cause = 'The Health panel has the cause.';
  if (!status.finds_sightings) {
    return [
      'Sightings are off',
      "Use --sightings DIR, or a folder under [sightings] in drone-feed's configuration.",
    ];
  }
  if (coral(status)[1] === 'bad') {
    const isAbsent = status.inference?.state === 'waiting';
    return ['Nothing is being detected', `${isAbsent ? 'There is no Coral. ' : ''}${cause}`];
  }
  if (!status.has_signal) return ['Nothing is being detected', `There is no picture. ${cause}`];
}

/** @param {Aircraft} aircraft */
function telemetryWarning({problem}) {
  if (!problem || problem === 'the aircraft is on the ground') return [];
  const advice = {
    'no telemetry': 'Connect the flight controller, under [mavlink] or [msp].',
    'no GPS fix': 'Wait under an open sky.',
    'the telemetry is stale': 'Check the flight controller and its wires.',
  }[problem];
  return [`Sightings get no position: ${problem}. ${advice ?? ''}`];
}

/** @param {Status | null} status */
function warningsOf(status) {
  if (!status) {
    return flight.link === 'connecting'
      ? []
      : ["There is no link, so the aircraft's health is not known."];
  }
  const warnings = status.warnings.map(sentence);
  if (flight.isReview) return warnings;
  // drone-feed names the cause of these, but not always at once.
  if (!warnings.length && coral(status)[1] === 'bad') warnings.push('Nothing is being detected.');
  if (!warnings.length && !status.has_signal) warnings.push('The camera gives no picture.');
  return [...warnings, ...telemetryWarning(status.aircraft)];
}

export function showHealth() {
  const status = freshStatus();
  const readings = status && [
    coral(status),
    rate(status, 'frame_rate'),
    rate(status, 'inference_rate'),
    gps(status),
    power(status),
    space(status),
  ];
  showFacts(
    byId('glance'),
    GLANCE.map((name, index) => [name, ...(readings?.[index] ?? [UNKNOWN])]),
  );
  showFacts(byId('facts'), status && !flight.isReview ? factsOf(status) : []);

  const warnings = warningsOf(status);
  byId('warning-count').hidden = !warnings.length;
  // A review has no aircraft, so the panel is there only for a fault of the disk.
  byId('health-tab').hidden = flight.isReview && !status?.warnings.length;
  setText(byId('warning-count'), String(warnings.length));
  const lines = warnings.length
    ? warnings
    : [status ? '✓ No warnings' : 'Waiting for the aircraft'];
  if (byId('warnings').textContent === lines.join('')) return;
  const className = warnings.length ? 'warning' : status ? 'fine' : 'hint';
  byId('warnings').replaceChildren(...lines.map(line => make('li', {className}, line)));
}
