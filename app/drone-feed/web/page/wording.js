// Places, times and sizes, in words.

export const DEGREE = Math.PI / 180;
const COMPASS = ['N', 'NE', 'E', 'SE', 'S', 'SW', 'W', 'NW'];

/** @param {number} metres */
export function distance(metres) {
  return metres < 1000 ? `${Math.round(metres)} m` : `${+(metres / 1000).toFixed(2)} km`;
}

/**
 * As in "42 m NE", or "42 m NE (47°)".
 * @param {Spot} from
 * @param {Spot} to
 */
export function wayTo(from, to, withDegrees = false) {
  const [east, north] = [to[0] - from[0], from[1] - to[1]];
  const bearing = Math.round(Math.atan2(east, north) / DEGREE + 360) % 360;
  const way = `${distance(Math.hypot(east, north))} ${COMPASS[Math.round(bearing / 45) % 8]}`;
  return withDegrees ? `${way} (${bearing}°)` : way;
}

/** @param {Place} place */
export function coordinates(place) {
  return place.map(degrees => degrees.toFixed(6)).join(', ');
}

/** @param {number} milliseconds */
export function timeOfDay(milliseconds) {
  return new Date(milliseconds).toTimeString().slice(0, 8);
}

/** @param {number} milliseconds */
export function dateAndTime(milliseconds) {
  return new Date(milliseconds).toLocaleString(undefined, {
    dateStyle: 'medium',
    timeStyle: 'short',
    hourCycle: 'h23',
  });
}

/** @param {number} seconds */
export function duration(seconds) {
  return seconds < 100 ? `${Math.round(seconds)} s` : `${Math.round(seconds / 60)} min`;
}

/** @param {number} bytes */
export function size(bytes) {
  const [amount, unit] = bytes < 1e9 ? [bytes / 1e6, 'MB'] : [bytes / 1e9, 'GB'];
  return `${amount.toFixed(amount < 10 ? 1 : 0)} ${unit}`;
}

/**
 * From a message as drone-feed's log has it.
 * @param {string} text
 */
export function sentence(text) {
  const opened = /^[a-z]+[ :]/.test(text) ? text[0].toUpperCase() + text.slice(1) : text;
  return /[.?]$/.test(text) ? opened : `${opened}.`;
}

/**
 * Without the marks that would turn the text after it around.
 * @param {Sighting} sighting
 */
export function titleOf(sighting) {
  return `${sighting.label.replace(/\p{Bidi_Control}/gu, '')} ${sighting.sighting}`;
}
