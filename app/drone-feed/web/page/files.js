// The search's download for the team, the start of a new one, the runs and the recordings.
import {
  areVerdictsHeld,
  byId,
  holdVerdicts,
  make,
  setDisabled,
  setOpen,
  setText,
  toastFailure,
  toastOutcome,
} from './dom.js';
import {listing} from './listing.js';
import {address, ask, post} from './requests.js';
import {flight, freshStatus, isInFlight} from './state.js';
import {goTo, leave, view} from './view.js';
import {
  area,
  capitalised,
  counted,
  dateAndTime,
  runsInWords,
  segmentName,
  sentence,
  size,
} from './wording.js';

const ROWS_AT_ONCE = 20;

const question = /** @type {HTMLDialogElement} */ (byId('question'));

/** What the lists were read for. */
let listedFor = '';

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

/** @param {StoredRun} run */
function runRow({name, started_ms: started, source, has_report: hasReport}) {
  const isCurrent = Number(name) === flight.status?.run;
  const isShown = flight.search.runs.some(run => Number(run) === Number(name));
  const title = `Run ${Number(name)}${isCurrent ? ' (this one)' : ''}`;
  const open = () => goTo({search: String(Number(name)), tab: 'sightings', pointed: ''});
  const report = fileButton('Report', title, `runs/${name}/report.html`, {target: '_blank'});
  return make(
    'li',
    {},
    make(
      'div',
      {},
      make('strong', {}, title, isShown ? make('small', {}, ' in this search') : ''),
      hint(started ? `${dateAndTime(started)}, from ${source}` : 'Its journal could not be read.'),
    ),
    hasReport ? report : '',
    isShown
      ? ''
      : make('button', {onclick: open, ariaLabel: `Open the search of ${title}`}, 'Open'),
  );
}

/** @param {StoredRecording} recording */
function recordingRow({name, bytes}) {
  // Its name has no zone, and a Pi's clock may be days out.
  const when = name.replace(/.*-(....)(..)(..)-(..)(..)(..)\..*/, '$1-$2-$3 $4:$5:$6');
  const title = segmentName(name);
  return make(
    'li',
    {},
    make(
      'div',
      {},
      make('strong', {}, title),
      hint(`${size(bytes)}, ${when} by the aircraft's clock`),
    ),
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

/** @param {string} text */
function failure(text) {
  return make('p', {className: 'warning', role: 'alert'}, text);
}

/**
 * An empty list means that there are none only if the disk could be read.
 * @param {Files} files
 * @param {string} words
 */
function none({problem}, words) {
  return [hint(problem || flight.status?.unsaved ? 'None could be found on the disk.' : words)];
}

/**
 * @param {string} words
 * @param {string} flag
 */
function switchedOff(words, flag) {
  return [hint(`${words} Start drone-feed with `, make('code', {}, flag), '.')];
}

/** @param {Files} files */
function runsPart(files) {
  if (!files.runs) return switchedOff('Runs are not kept.', '--sightings DIR');
  if (files.runs.length) return list(files.runs, runRow);
  return none(files, 'There are none yet. A run is kept from its first picture.');
}

/** @param {Files} files */
function recordingsPart(files) {
  if (!files.recordings) return switchedOff('Nothing is recorded.', '--record DIR');
  const isFailing = flight.status?.settings.record && !flight.status.recording;
  if (!files.recordings.length) {
    return none(
      files,
      isFailing ? 'Nothing could be recorded. See Health.' : 'There are none yet.',
    );
  }
  return [
    hint('They are MPEG-TS, which VLC plays. A download in flight slows the live video.'),
    ...list(files.recordings, recordingRow),
  ];
}

async function loadFiles() {
  const readFor = listedFor;
  const again = make('button', {onclick: loadFiles}, 'Try again');
  const parts = [];
  if (!byId('stored').hasChildNodes()) byId('stored').append(hint('Reading the disk…'));
  try {
    /** @type {Files} */
    const files = await ask('api/files');
    if (files.problem) parts.push(failure(sentence(files.problem)), again);
    parts.push(make('h2', {}, 'Runs'), ...runsPart(files));
    if (!flight.isReview) parts.push(make('h2', {}, 'Recordings'), ...recordingsPart(files));
  } catch (error) {
    parts.push(failure(/** @type {Error} */ (error).message), again);
  }
  if (readFor === listedFor) byId('stored').replaceChildren(...parts);
}

function showSearchFiles() {
  const {runs, runsWithoutCoverage: unknown, sightings, area: searched, isPresent} = flight.search;
  const status = freshStatus();
  const confirmed = [...sightings.values()].filter(one => one.verdict === 'confirmed').length;
  byId('this-search').hidden = !flight.isReview && !flight.status?.keeps_marks && !sightings.size;
  setText(byId('search-title'), `${isPresent ? 'This' : 'An earlier'} search`);
  setText(
    byId('search-summary'),
    `${capitalised(runsInWords(runs))}: ${counted(sightings.size, 'sighting')}, ${confirmed} confirmed, ` +
      `${listing.unjudged} to judge. Searched: ${area(searched)}` +
      (unknown.length ? `, which was not recorded for ${runsInWords(unknown)}.` : '.'),
  );
  byId('unsaved').hidden = !status?.unsaved;
  for (const link of byId('this-search').querySelectorAll('a')) {
    const query = view.search && `?search=${encodeURIComponent(view.search)}`;
    link.href = address(`api/search.${link.dataset.ending}${query}`);
    setDisabled(link, !status);
  }
  byId('new-search').hidden = !isInFlight();
  setDisabled(byId('new-search'), !status);
}

export function showFiles() {
  const {status, search} = flight;
  setOpen(question, view.cover === 'question' && isInFlight());
  setDisabled(byId('begin'), areVerdictsHeld());
  const left = listing.unjudged ? `, with ${listing.unjudged} still to judge,` : '';
  setText(byId('question-text'), `This search${left} stays under Files.`);
  byId('earlier').hidden = search.isPresent;
  setText(
    byId('earlier-text'),
    `An earlier search${search.runs.length ? `: ${runsInWords(search.runs)}` : ''}.` +
      (flight.isReview ? '' : ' New sightings are not shown.'),
  );

  const state = [
    status?.run,
    Boolean(status?.unsaved),
    status?.recording,
    flight.link,
    search.runs,
  ];
  const wanted = view.tab === 'files' && flight.link !== 'connecting' ? state.join() : '';
  const isStale = wanted && wanted !== listedFor;
  listedFor = wanted;
  if (isStale) loadFiles();
  if (view.tab === 'files') showSearchFiles();
}

byId('to-present').onclick = () => goTo({search: '', pointed: ''});
byId('new-search').onclick = () => goTo({cover: 'question'});
byId('keep-search').onclick = () => leave('cover');
question.addEventListener('close', () => view.cover === 'question' && leave('cover'));
byId('begin').onclick = tap => {
  if (areVerdictsHeld(tap)) return;
  holdVerdicts();
  leave('cover');
  post('api/search', {}).then(
    reply => toastOutcome('A new search has begun.', reply),
    toastFailure,
  );
};
