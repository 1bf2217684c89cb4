// The runs and the recordings, to download.
import {byId, make} from './dom.js';
import {address, ask, flight} from './link.js';
import {dateAndTime, size} from './wording.js';

const ROWS_AT_ONCE = 20;

/** @param {(Node | string)[]} words */
function hint(...words) {
  return make('p', {className: 'hint'}, ...words);
}

/**
 * @param {string} text
 * @param {string} subject what it is of, for a screen reader
 * @param {string} path
 * @param {Partial<HTMLAnchorElement>} how
 */
function fileButton(text, subject, path, how = {download: ''}) {
  const ariaLabel = `${text}, ${subject}`;
  return make('a', {className: 'button', href: address(path), ariaLabel, ...how}, text);
}

/**
 * @param {string} title
 * @param {string} stem of the map files' addresses
 */
function mapFiles(title, stem) {
  return ['GeoJSON', 'KML', 'GPX'].map(kind =>
    fileButton(kind, title, `${stem}.${kind.toLowerCase()}`),
  );
}

/** @param {StoredRun} run */
function runRow({name, started_ms: started, source, has_report: hasReport}) {
  const isCurrent = Number(name) === flight.status?.run;
  const title = `Run ${Number(name)}${isCurrent ? ' (this one)' : ''}`;
  const report = fileButton('Report', title, `runs/${name}/report.html`, {target: '_blank'});
  const files = mapFiles(title, isCurrent ? 'api/sightings' : `runs/${name}/sightings`);
  return make(
    'li',
    {},
    make(
      'div',
      {},
      make('strong', {}, title),
      hint(started ? `${dateAndTime(started)}, from ${source}` : 'Its journal could not be read.'),
    ),
    hasReport
      ? make('p', {className: 'row even'}, report, ...files)
      : hint('It has no report yet.'),
  );
}

/** @param {StoredRecording} recording */
function recordingRow({name, bytes}) {
  const [, number, day, time] = name.split(/[-.]/);
  const when = `${day.replace(/(....)(..)/, '$1-$2-')} ${time.replace(/(..)(..)/, '$1:$2:')}`;
  const title = `Segment ${Number(number)}`;
  return make(
    'li',
    {className: 'recording'},
    make('div', {}, make('strong', {}, title), hint(`${when}, ${size(bytes)}`)),
    fileButton('Download', title, `recordings/${name}`),
  );
}

/**
 * @template Item
 * @param {Item[]} items
 * @param {(item: Item) => HTMLElement} makeRow
 */
function list(items, makeRow) {
  const rows = make('ul');
  const more = make('button', {}, 'Show older');
  const extend = () => {
    const count = rows.children.length;
    rows.append(...items.slice(count, count + ROWS_AT_ONCE).map(makeRow));
    more.hidden = rows.children.length === items.length;
  };
  more.onclick = extend;
  extend();
  return [rows, more];
}

/** @param {StoredRun[] | null} runs */
function runsPart(runs) {
  if (runs && flight.status?.unsaved && !runs.length) return [];
  if (runs?.length) return list(runs, runRow);
  if (runs) return [hint('There are none yet. A run is kept from its first picture.')];
  const unkept = hint(
    'Runs are not kept. Start drone-feed with ',
    make('code', {}, '--sightings DIR'),
    '.',
  );
  if (!flight.status?.finds_sightings) return [unkept];
  return [make('p', {className: 'row even'}, ...mapFiles('this run', 'api/sightings')), unkept];
}

/** @param {StoredRecording[] | null} recordings */
function recordingsPart(recordings) {
  if (!recordings) {
    return [
      hint('Nothing is recorded. Start drone-feed with ', make('code', {}, '--record DIR'), '.'),
    ];
  }
  if (!recordings.length) return [hint('There are none yet.')];
  return [
    hint('They are MPEG-TS, which VLC plays. A download in flight slows the live video.'),
    ...list(recordings, recordingRow),
  ];
}

/** What the disk lacks needs no disk to be saved. */
function unsavedPart() {
  if (!flight.status?.unsaved) return [];
  return [
    make('p', {className: 'warning'}, 'Some of this run is only in memory. Download it now.'),
    make('p', {className: 'row even'}, ...mapFiles('this run, from memory', 'api/sightings')),
  ];
}

export async function loadFiles() {
  const panel = byId('files');
  panel.replaceChildren(...unsavedPart(), hint("Reading the aircraft's disk…"));
  try {
    /** @type {Files} */
    const {runs, recordings} = await ask('api/files');
    panel.replaceChildren(
      make('h2', {}, 'Runs'),
      ...unsavedPart(),
      ...runsPart(runs),
      make('h2', {}, 'Recordings'),
      ...recordingsPart(recordings),
    );
  } catch (error) {
    panel.replaceChildren(
      ...unsavedPart(),
      make('p', {className: 'warning', role: 'alert'}, /** @type {Error} */ (error).message),
      make('button', {onclick: loadFiles}, 'Try again'),
    );
  }
}
