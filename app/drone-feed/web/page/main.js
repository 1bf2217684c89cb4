import {showAlerts} from './alerts.js';
import {showControls} from './controls.js';
import {showDetail} from './detail.js';
import {byId, paintWith, redraw} from './dom.js';
import {showFiles} from './files.js';
import {showHealth} from './health.js';
import {tendLink} from './link.js';
import {relist, updateListing} from './listing.js';
import {showMap} from './map.js';
import {withPictures} from './pictures.js';
import {showScreen} from './screen.js';
import {showSightings} from './sightings.js';
import {flight} from './state.js';
import {PANELS, amendView, goTo, view} from './view.js';

function showTabs() {
  document.body.classList.toggle('review', flight.isReview);
  byId('controls-tab').hidden = flight.isReview;
  if (byId(`${view.tab}-tab`).hidden) amendView({tab: PANELS[0]});
  document.body.dataset.tab = view.tab;
  for (const name of PANELS) {
    byId(name).classList.toggle('chosen', name === view.tab);
    byId(`${name}-tab`).setAttribute('aria-selected', String(name === view.tab));
    byId(`${name}-tab`).tabIndex = name === view.tab ? 0 : -1;
  }
}

/** @param {string} tab */
function choose(tab) {
  if (tab !== view.tab || view.cover) {
    goTo({tab, pointed: '', cover: ''});
  } else if (tab === 'sightings') {
    // As in a phone's apps, a second tap leads back to the top.
    relist();
    redraw();
  }
}

for (const name of PANELS) {
  const tab = byId(`${name}-tab`);
  tab.onclick = () => choose(name);
  tab.onkeydown = ({key}) => {
    const offered = PANELS.filter(panel => !byId(`${panel}-tab`).hidden);
    const index = offered.indexOf(name);
    const place = {ArrowLeft: index - 1, ArrowRight: index + 1, Home: 0, End: -1}[key];
    const next = place === undefined ? undefined : offered.at(place % offered.length);
    if (!next) return;
    choose(next);
    byId(`${next}-tab`).focus();
  };
}
byId('glance').onclick = () => choose('health');
document.addEventListener('visibilitychange', tendLink);

tendLink();
paintWith(() => {
  tendLink();
  showHealth();
  showTabs();
  showScreen();
  updateListing();
  showFiles();
  withPictures(() => {
    showDetail();
    showAlerts();
    showSightings();
  });
  showMap();
  showControls();
});
