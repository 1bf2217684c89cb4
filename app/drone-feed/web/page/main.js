import {showControls} from './controls.js';
import {showDetail} from './detail.js';
import {byId} from './dom.js';
import {loadFiles} from './files.js';
import {showHealth} from './health.js';
import {flight, follow} from './link.js';
import {showMap} from './map.js';
import {showScreen} from './screen.js';
import {showSightings} from './sightings.js';

const PANELS = ['sightings', 'map', 'controls', 'health', 'files'];

/** What the list of files was made for. */
let listedFor = '';

/** @param {string} chosen */
function choose(chosen) {
  document.body.dataset.tab = chosen;
  for (const name of PANELS) {
    byId(name).classList.toggle('chosen', name === chosen);
    byId(`${name}-tab`).setAttribute('aria-selected', String(name === chosen));
    byId(`${name}-tab`).tabIndex = name === chosen ? 0 : -1;
  }
  if (chosen === 'files') loadFiles();
}

/** @param {Sighting[]} arrivals */
function show(arrivals) {
  showScreen();
  showSightings(arrivals);
  showDetail();
  showMap();
  showControls();
  showHealth();
  const state = `${flight.status?.run} ${Boolean(flight.status?.unsaved)}`;
  if (listedFor !== state && document.body.dataset.tab === 'files') loadFiles();
  listedFor = state;
}

PANELS.forEach((name, index) => {
  const tab = byId(`${name}-tab`);
  tab.onclick = () => choose(name);
  tab.onkeydown = ({key}) => {
    const place = {ArrowLeft: index - 1, ArrowRight: index + 1, Home: 0, End: -1}[key];
    const next = place === undefined ? undefined : PANELS.at(place % PANELS.length);
    if (!next) return;
    choose(next);
    byId(`${next}-tab`).focus();
  };
});
byId('glance').onclick = () => {
  if (document.body.classList.contains('enlarged')) byId('enlarge').click();
  choose('health');
};

choose('sightings');
show([]);
follow(show);
