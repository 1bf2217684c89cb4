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

/**
 * In this device's zone, which it names, as the team's files are in UTC.
 * @param {number} milliseconds
 */
export function dateAndTime(milliseconds) {
  return new Date(milliseconds).toLocaleString(undefined, {
    year: new Date(milliseconds).getFullYear() === new Date().getFullYear() ? undefined : 'numeric',
    month: 'short',
    day: 'numeric',
    hour: '2-digit',
    minute: '2-digit',
    second: '2-digit',
    hourCycle: 'h23',
    timeZoneName: 'short',
  });
}

/**
 * As a video player shows it.
 * @param {number} seconds
 */
export function playingTime(seconds) {
  return `${Math.floor(seconds / 60)}:${String(Math.floor(seconds % 60)).padStart(2, '0')}`;
}

/** @param {number} squareMetres */
export function area(squareMetres) {
  if (squareMetres < 1e4) return `${Math.round(squareMetres)} m²`;
  const [amount, unit] =
    squareMetres < 1e6 ? [squareMetres / 1e4, 'ha'] : [squareMetres / 1e6, 'km²'];
  return `${+amount.toPrecision(3)} ${unit}`;
}

/**
 * @param {number} count
 * @param {string} thing
 */
export function counted(count, thing) {
  return `${count} ${thing}${count === 1 ? '' : 's'}`;
}

/**
 * As in "run 7" or "runs 7 to 9". One that is not on the disk has no number.
 * @param {string[]} names oldest first
 */
export function runsInWords(names) {
  const numbers = names.map(Number).filter(Boolean);
  const [first, last] = [numbers[0], numbers[numbers.length - 1]];
  if (numbers.length < 2) return first ? `run ${first}` : 'this run';
  const isRow = numbers.length > 2 && last - first === numbers.length - 1;
  return `runs ${isRow ? `${first} to ${last}` : `${numbers.slice(0, -1).join(', ')} and ${last}`}`;
}

/** @param {string} recording a file's name */
export function segmentName(recording) {
  return `Segment ${Number(recording.split('-')[1])}`;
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
  const opened = /^[a-z]+[ :]/.test(text) ? capitalised(text) : text;
  return /[.?]$/.test(text) ? opened : `${opened}.`;
}

/** @param {string} text */
export function capitalised(text) {
  return text.charAt(0).toUpperCase() + text.slice(1);
}

/**
 * Without the marks that would turn the text after it around.
 * @param {{label: string}} sighting
 */
export function labelOf({label}) {
  return label.replace(/\p{Bidi_Control}/gu, '');
}

/** @param {Sighting} sighting */
export function titleOf(sighting) {
  return `${labelOf(sighting)} ${sighting.name}`;
}

/** @param {Sighting} sighting */
export function isMark({score}) {
  return score === undefined;
}

/** @param {Sighting} sighting */
export function sureness({score}) {
  return score === undefined ? 'Yours' : `${Math.round(score * 100)}%`;
}
