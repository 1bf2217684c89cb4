// One sighting at large, with its coordinates and the pilot's verdict.
import {byId, setPressed, setText, showFacts, toast, toastFailure, toastOutcome} from './dom.js';
import {address, ask, flight, freshStatus, verdictPath} from './link.js';
import {coordinates, timeOfDay, titleOf, wayTo} from './wording.js';

const dialog = /** @type {HTMLDialogElement} */ (byId('detail'));
const field = /** @type {HTMLInputElement} */ (byId('coordinates'));

/** @type {Sighting | undefined} */
let shown;
let itsPlan = flight.plan;

/**
 * Empty if it has none. A better picture has another box, and so another address.
 * @param {Sighting} sighting
 * @param {'' | '-around'} kind
 */
export function pictureOf({sighting, box, first_ms: time}, kind) {
  return box ? address(`api/pictures/${sighting}${kind}.jpg?${[time, ...box].join('-')}`) : '';
}

/** @param {Sighting} sighting */
function particularsOf({place, radius_m: radius = 0, ...sighting}) {
  /** @type {import('./dom.js').Fact[]} */
  const facts = [];
  const [aircraft, start] = [freshStatus() && flight.plan.aircraft, flight.plan.path[0]];
  const spot = flight.plan.sightings.get(sighting.sighting);
  if (place) {
    facts.push([
      sighting.moving ? 'Moving; last seen' : 'Position',
      `Within ${Math.ceil(radius)} m`,
    ]);
    if (spot && aircraft) facts.push(['From the aircraft', wayTo(aircraft, spot, true)]);
    if (spot && start) facts.push(['From the start', wayTo(start, spot, true)]);
  } else {
    facts.push(['No position', sighting.no_position ?? '']);
    if (sighting.seen_from) facts.push(['Seen from', coordinates(sighting.seen_from)]);
  }
  const evidence = sighting.score
    ? `${Math.round(sighting.score * 100)} %, ${sighting.views} views`
    : 'your mark';
  facts.push(['Seen', `${timeOfDay(sighting.first_ms)}, ${evidence}`]);
  return facts;
}

/** @param {Sighting} sighting */
function showPictures(sighting) {
  byId('pictures').hidden = !sighting.box;
  if (!sighting.box) return;
  for (const [id, kind] of /** @type {const} */ ([
    ['crop', ''],
    ['surroundings', '-around'],
  ])) {
    const source = pictureOf(sighting, kind);
    if (byId(id).getAttribute('src') !== source) byId(id).setAttribute('src', source);
  }
  const [left, top, right, bottom] = sighting.box.map(side => 100 * side);
  byId('box').style.inset = `${top}% ${100 - right}% ${100 - bottom}% ${left}%`;
  byId('around').hidden = !sighting.score;
}

/** @param {Place} place */
function mapsAddress(place) {
  const point = coordinates(place).replace(' ', '');
  const isApple = /iPhone|iPad|Macintosh/.test(navigator.userAgent);
  return isApple ? `maps://?ll=${point}&q=${point}` : `geo:${point}?q=${point}`;
}

export function showDetail() {
  if (!dialog.open || !shown) return;
  shown = itsPlan === flight.plan ? flight.sightings.get(shown.sighting) : undefined;
  if (!shown) {
    dialog.close();
    toast(
      itsPlan === flight.plan
        ? 'That sighting turned out to be an earlier one.'
        : 'drone-feed has restarted. That sighting is now under Files.',
    );
    return;
  }
  setText(byId('detail-title'), titleOf(shown));
  showPictures(shown);
  showFacts(byId('detail-facts'), particularsOf(shown));
  byId('position').hidden = !shown.place;
  if (shown.place) {
    if (field.value !== coordinates(shown.place)) field.value = coordinates(shown.place);
    byId('open-map').setAttribute('href', mapsAddress(shown.place));
  }
  setPressed(byId('confirm'), shown.verdict === 'confirmed');
  setText(byId('confirm'), shown.verdict === 'confirmed' ? '✓ Confirmed' : 'Confirm');
  setText(byId('dismiss'), shown.verdict === 'dismissed' ? 'Restore' : 'Dismiss');
}

/** @param {number} id */
export function openDetail(id) {
  [shown, itsPlan] = [flight.sightings.get(id), flight.plan];
  byId('detail-error').hidden = true;
  byId('around').classList.remove('large');
  for (const picture of dialog.querySelectorAll('img')) picture.removeAttribute('src');
  setText(byId('copy'), 'Copy');
  dialog.showModal();
  showDetail();
}

/** @param {'confirmed' | 'dismissed'} pressed */
async function judge(pressed) {
  if (!shown) return;
  const [title, before, path] = [
    titleOf(shown),
    shown.verdict ?? null,
    verdictPath(shown.sighting),
  ];
  const verdict = before === pressed ? null : pressed;
  try {
    const reply = await ask(path, {verdict});
    dialog.close();
    const deed = {confirmed: 'Confirmed', dismissed: 'Dismissed', none: 'Reset'}[verdict ?? 'none'];
    toastOutcome(`${deed} ${title}.`, reply, () =>
      ask(path, {verdict: before}).then(undone => toastOutcome('Undone.', undone), toastFailure),
    );
  } catch (error) {
    byId('detail-error').hidden = false;
    setText(byId('detail-error'), /** @type {Error} */ (error).message);
  }
}

byId('confirm').onclick = () => judge('confirmed');
byId('dismiss').onclick = () => judge('dismissed');
byId('close').onclick = () => dialog.close();
byId('around').onclick = () => byId('around').classList.toggle('large');
dialog.addEventListener('click', event => event.target === dialog && dialog.close());
// navigator.clipboard needs HTTPS.
byId('copy').onclick = () => {
  field.focus();
  field.setSelectionRange(0, field.value.length);
  setText(byId('copy'), document.execCommand('copy') ? '✓ Copied' : 'Copy it by hand');
  byId('copy').focus();
};
