// The sightings as sheets of crops. The pilot opens those that matter, and dismisses the rest at once.
import {whereIs} from './alerts.js';
import {openDetail} from './detail.js';
import {
  areVerdictsHeld,
  byId,
  explain,
  holdVerdicts,
  make,
  onSwipe,
  redraw,
  setDisabled,
  setText,
} from './dom.js';
import {whyNothingIsFound} from './health.js';
import {
  ANY_KIND,
  ORDERS,
  STAGES,
  awaitsVerdict,
  choices,
  chosenKind,
  chosenOrder,
  chosenStage,
  listing,
  relist,
} from './listing.js';
import {Picture, foresee} from './pictures.js';
import {farEnd, flight, freshStatus, isInFlight} from './state.js';
import {judge, verdictOf} from './verdicts.js';
import {view} from './view.js';
import {counted, isMark, labelOf, sureness, titleOf} from './wording.js';

/** In ems: the least width of a crop on a phone and on a laptop, and the height of its caption. */
const [SMALL_TILE, LARGE_TILE, CAPTION] = [5.6, 8, 1.5];

/** @type {Tile[]} */
const tiles = [];
let sheetSize = 1;
/** The key of the sighting that was last seen at large. */
let lastOpened = '';

class Tile {
  /** @type {Sighting | undefined} */
  sighting;
  picture = new Picture();
  label = make('span');
  number = make('span');
  score = make('b');
  way = make('small');
  stamp = make('i');
  button = make(
    'button',
    {onclick: () => this.sighting && openDetail(this.sighting.key)},
    this.picture.element,
    make('strong', {}, this.label, ' ', this.number),
    this.score,
    this.way,
    this.stamp,
  );
  item = byId('cards').appendChild(make('li', {}, this.button));

  /** @param {Sighting} [sighting] */
  show(sighting) {
    if (this.sighting && sighting && this.sighting.key !== sighting.key) holdVerdicts();
    this.sighting = sighting;
    this.item.hidden = !sighting;
    this.picture.show(sighting?.key ?? '', sighting?.crop);
    if (!sighting) return;
    const {key} = sighting;
    const stage = flight.search.withdrawn.has(key) ? 'merged' : verdictOf(sighting);
    const isNew = listing.added.has(key) || listing.fronted.has(key);
    this.button.dataset.stage = stage ?? (isNew ? 'new' : '');
    this.button.title = titleOf(sighting);
    setText(this.label, labelOf(sighting));
    setText(this.number, sighting.name);
    setText(this.score, sureness(sighting));
    setText(this.way, whereIs(sighting));
    const stamps = {confirmed: '✓ Confirmed', dismissed: '✕ Dismissed', merged: 'Merged'};
    setText(this.stamp, stage ? stamps[stage] : '');
  }

  /** What has no picture, or has only just come, must be opened to be dismissed. So must a mark. */
  canBeSwept() {
    const {sighting, picture} = this;
    return Boolean(sighting && picture.wasSeen() && awaitsVerdict(sighting) && !isMark(sighting));
  }
}

/** Fills the panel with tiles, as it never scrolls. */
function layOutSheet() {
  const {clientWidth: width, clientHeight: height, style} = byId('sheet');
  if (!height) return;
  const em = parseFloat(getComputedStyle(document.body).fontSize);
  const least = em * (Math.min(width, height) > 30 * em ? LARGE_TILE : SMALL_TILE);
  const columns = Math.max(Math.floor(width / least), 1);
  const rows = Math.max(Math.round(height / (width / columns + CAPTION * em)), 1);
  style.setProperty('--columns', String(columns));
  style.setProperty('--rows', String(rows));
  sheetSize = columns * rows;
  while (tiles.length < sheetSize) tiles.push(new Tile());
  redraw();
}

/** @param {number} place of a sighting in the list */
function turnTo(place) {
  if (place < 0 || place >= listing.entries.size) return;
  listing.first = place;
  redraw();
}

/** @param {number} step */
function turnBy(step) {
  turnTo((Math.floor(listing.first / sheetSize) + step) * sheetSize);
}

/** @returns {[string, string]} */
function whyNoTiles() {
  const status = freshStatus();
  const {All: all, Confirmed: confirmed, Dismissed: dismissed} = listing.counts;
  if (all && chosenStage() === 'To judge') {
    const kind = chosenKind() === ANY_KIND ? '' : ' of this kind';
    const trouble = isInFlight() && status && whyNothingIsFound(status);
    return [
      `All${kind} are judged`,
      `${confirmed} confirmed, ${dismissed} dismissed. ${trouble ? `${trouble[0]}.` : ''}`,
    ];
  }
  if (all) return [`None are ${chosenStage().toLowerCase()}`, `There are ${all} others.`];
  if (!status) return [`Waiting for ${farEnd()}`, 'Its sightings will appear here.'];
  if (flight.search.isLoading) return ['Reading the search', ''];
  if (!isInFlight()) return ['This search has no sightings', 'Files lists the other runs.'];
  return (
    whyNothingIsFound(status) ?? [
      'Nothing sighted yet',
      'Each object appears here once it has been seen a few times.',
    ]
  );
}

/**
 * A native list lies unseen over two lines of text. A phone closes it if its options change, so
 * the counts are only in the text.
 * @param {string} id
 * @param {string[]} options
 * @param {string} chosen
 * @param {string[]} lines
 */
function showPicker(id, options, chosen, lines) {
  const select = /** @type {HTMLSelectElement} */ (byId(id));
  if (select.dataset.options !== options.join('\n')) {
    select.dataset.options = options.join('\n');
    select.replaceChildren(...options.map(option => new Option(option, option)));
  }
  if (select.value !== chosen) select.value = chosen;
  lines.forEach((line, index) =>
    setText(/** @type {Element} */ (select.parentElement).children[index], line),
  );
}

/** @param {number} sheet from 0 */
function showSheetTools(sheet) {
  const [stage, kind, order] = [chosenStage(), chosenKind(), chosenOrder()];
  const more = flight.search.isLoading ? '…' : '';
  showPicker('stage', Object.keys(STAGES), stage, [stage, `${listing.counts[stage]}${more}`]);
  showPicker('kind', [...listing.kinds.keys()], kind, [kind, 'class or run']);
  showPicker('order', Object.keys(ORDERS), order, [order, 'first']);
  const sheets = Math.max(Math.ceil(listing.entries.size / sheetSize), 1);
  const numbers = Array.from({length: sheets}, (_, index) => String(index + 1));
  showPicker('sheet-number', numbers, numbers[sheet], [numbers[sheet], `of ${sheets}`]);
  setDisabled(byId('earlier-sheet'), sheet === 0);
  setDisabled(byId('later-sheet'), sheet + 1 === sheets);

  const swept = tiles.filter(tile => tile.canBeSwept()).length;
  const isOff = !swept || areVerdictsHeld() || !freshStatus();
  setDisabled(byId('sweep'), isOff);
  setText(byId('sweep').children[1], swept === 1 ? 'this one' : `these ${swept || ''}`);
  byId('newer').classList.toggle('absent', !listing.added.size || flight.search.isLoading);
  setText(byId('newer').children[0], String(listing.added.size));
}

export function showSightings() {
  const listed = [...listing.entries.values()];
  // The sheet follows the pilot who has gone on at large, unless some of it is still to be judged.
  if (lastOpened && !view.sighting && !tiles.some(tile => tile.canBeSwept())) {
    turnTo(listed.findIndex(({key}) => key === lastOpened));
  }
  lastOpened = view.sighting;

  const sheet = Math.floor(listing.first / sheetSize);
  const [shown, next] = [0, 1].map(step =>
    listed.slice((sheet + step) * sheetSize, (sheet + step + 1) * sheetSize),
  );
  if (byId('sheet').clientHeight) {
    tiles.forEach((tile, index) => tile.show(shown[index]));
    if (listing.isInUse) for (const {crop} of next) foresee(crop);
  }
  showSheetTools(sheet);
  explain(byId('no-sightings'), listed.length ? null : whyNoTiles());
  const hasFinds = chosenStage() === 'To judge' && listing.counts.Confirmed;
  byId('show-confirmed').hidden = !hasFinds;
  byId('sightings').classList.toggle('bare', !flight.search.sightings.size);
  byId('sighting-count').hidden = !listing.unjudged;
  byId('sighting-count').title = `${counted(listing.unjudged, 'sighting')} to judge`;
  setText(byId('sighting-count'), String(listing.unjudged));
}

/** @param {Event} tap */
function sweep(tap) {
  const swept = tiles.flatMap(tile => (tile.sighting && tile.canBeSwept() ? [tile.sighting] : []));
  if (!swept.length || areVerdictsHeld(tap)) return;
  const {entries, first} = listing;
  if (!judge(swept, 'dismissed', () => (listing.entries === entries ? turnTo(first) : relist())))
    return;
  holdVerdicts();
  // A picture that came late still needs a look.
  if (tiles.some(({sighting}) => sighting && awaitsVerdict(sighting) && !isMark(sighting))) return;
  turnBy(1);
  if (listing.first === first && chosenStage() === 'To judge') relist();
}

/**
 * @param {keyof typeof choices} name
 * @param {string} value
 */
function filterBy(name, value) {
  choices[name].set(value);
  relist();
}

for (const name of /** @type {const} */ (['stage', 'kind', 'order'])) {
  const select = /** @type {HTMLSelectElement} */ (byId(name));
  select.onchange = () => filterBy(name, select.value);
}
byId('show-confirmed').onclick = () => filterBy('stage', 'Confirmed');
byId('sheet-number').onchange = ({target}) =>
  turnTo(/** @type {HTMLSelectElement} */ (target).selectedIndex * sheetSize);
byId('earlier-sheet').onclick = () => turnBy(-1);
byId('later-sheet').onclick = () => turnBy(1);
byId('sweep').onclick = sweep;
byId('newer').onclick = () => {
  relist(listing.added);
  redraw();
};
for (const type of ['pointerdown', 'keydown', 'wheel']) {
  byId('sightings').addEventListener(type, () => (listing.isInUse = true), {passive: true});
}
byId('sightings').onkeydown = ({key, target}) => {
  const step = {ArrowLeft: -1, PageUp: -1, ArrowRight: 1, PageDown: 1}[key];
  if (step && !(target instanceof HTMLSelectElement)) turnBy(step);
};
byId('sheet').addEventListener(
  'wheel',
  event => areVerdictsHeld(event) || event.ctrlKey || turnBy(Math.sign(event.deltaY)),
  {passive: true},
);
onSwipe(byId('sheet'), turnBy);
new ResizeObserver(layOutSheet).observe(byId('sheet'));
