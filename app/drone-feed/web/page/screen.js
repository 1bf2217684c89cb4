// Keeps a player running, and says what is wrong when the picture is not live.
import {byId, explain, setPressed, setText} from './dom.js';
import {Player, canPlay, seconds} from './player.js';
import {farEnd, flight} from './state.js';
import {goTo, leave, preference, view} from './view.js';
import {duration} from './wording.js';

const OLD_SECONDS = 1;
const SILENCE_SECONDS = 6;
const RETRY_SECONDS = 2;

const video = /** @type {HTMLVideoElement} */ (byId('video'));
const still = /** @type {HTMLCanvasElement} */ (byId('still'));

const videoChoice = preference('video');

/** @type {Player | null} */
let player = null;
/** @type {number | null} */
let pictureTime = null;
let retryAt = 0;
let refusal = '';

function wantsVideo() {
  return !flight.isReview && videoChoice.get() !== 'off';
}

// The next player starts blank, and the last picture is worth more than that.
function keepStill() {
  if (!player?.hasPicture || !video.videoWidth) return;
  Object.assign(still, {width: video.videoWidth, height: video.videoHeight, hidden: false});
  still.getContext('2d')?.drawImage(video, 0, 0);
}

function tendPlayer() {
  // A locked phone should not use the aircraft's radio.
  const hasLink = flight.link === 'up' || (flight.link === 'connecting' && player);
  const isWanted = canPlay && hasLink && wantsVideo() && !document.hidden;
  if (player && (!isWanted || player.hasEnded || seconds() - player.heardAt > SILENCE_SECONDS)) {
    keepStill();
    player.stop();
    refusal = player.refusal;
    player = null;
  }
  if (!player && isWanted && seconds() >= retryAt) {
    player = new Player(video);
    retryAt = seconds() + RETRY_SECONDS;
  }
  const shown = player?.pictureTime() ?? null;
  if (shown === null) return;
  [pictureTime, refusal, still.hidden] = [shown, '', true];
}

/** @typedef {[state: string, level: Level, badge: string, title?: string, text?: string]} Diagnosis */

/**
 * @param {string} howOld a sentence on the picture, if there is one
 * @returns {Diagnosis | undefined}
 */
function diagnoseLink(howOld) {
  const advice = flight.isReview
    ? 'Start it again with --review.'
    : 'Check that you are on its Wi-Fi.';
  /** @type {Record<string, Diagnosis>} */
  const troubles = {
    connecting: ['waiting', 'idle', 'Waiting', `Connecting to ${farEnd()}`],
    down: [
      'failed',
      'bad',
      'No link',
      `No link to ${farEnd()}`,
      `${howOld}${advice} The page reconnects by itself.`,
    ],
    refused: [
      'failed',
      'bad',
      'Refused',
      'drone-feed refused this page',
      `${howOld}${flight.refusal}`,
    ],
    locked: [
      'failed',
      'bad',
      'Locked',
      'The password is not accepted',
      `${howOld}The link is good.`,
    ],
  };
  return troubles[flight.link];
}

/** @returns {Diagnosis} */
function diagnose() {
  const age = pictureTime === null || !wantsVideo() ? null : seconds() - pictureTime;
  const howOld = age === null ? '' : `This picture is ${duration(Math.max(age, 1))} old`;
  const trouble = diagnoseLink(howOld && `${howOld}. `);
  if (trouble) return trouble;
  if (flight.isReview) return ['off', 'idle', 'Review'];
  if (!wantsVideo())
    return flight.status?.has_signal ? ['off', 'idle', 'Linked'] : ['off', 'bad', 'No signal'];
  if (!canPlay) {
    return [
      'failed',
      'bad',
      'No video',
      'This browser cannot play the video',
      'It needs H.264 and Media Source, which an iPhone has from iOS 17.1. The rest of the page works.',
    ];
  }
  if (refusal) return ['failed', 'bad', 'No video', 'No video for this device', refusal];
  if (player?.needsTap) return ['waiting', 'poor', 'Paused', 'The browser has paused the video'];
  if (age === null) {
    return [
      'waiting',
      'idle',
      'Waiting',
      'Waiting for the first picture',
      flight.status?.warnings.length ? 'The Health panel has a warning.' : '',
    ];
  }
  if (age > OLD_SECONDS) {
    return ['old', 'poor', 'Not live', howOld, 'If this lasts, move closer or lower the bitrate.'];
  }
  if (!flight.status?.has_signal) {
    return [
      'failed',
      'bad',
      'No signal',
      'The camera gives no picture',
      'The link is good. The Health panel has the cause.',
    ];
  }
  return ['live', 'good', 'Live'];
}

export function showScreen() {
  tendPlayer();
  const [state, level, badge, title = '', text = ''] = diagnose();
  byId('screen').dataset.state = state;
  byId('link').dataset.level = level;
  setText(byId('link'), badge);
  // Without the video, the notice has a strip of its own.
  const holder = wantsVideo() ? byId('screen') : byId('banners');
  if (byId('notice').parentElement !== holder) holder.append(byId('notice'));
  explain(byId('notice'), title && (wantsVideo() || state === 'failed') ? [title, text] : null);
  byId('notice').dataset.state = state;
  byId('play').hidden = !player?.needsTap;
  byId('sign-in').hidden = flight.link !== 'locked';

  const isEnlarged = wantsVideo() && view.cover === 'video';
  document.body.classList.toggle('no-video', !wantsVideo());
  document.body.classList.toggle('enlarged', isEnlarged);
  setPressed(byId('enlarge'), isEnlarged);
  setPressed(byId('watch'), wantsVideo());
}

setInterval(showScreen, 250);
video.addEventListener('playing', showScreen);
document.addEventListener('visibilitychange', showScreen);
byId('play').onclick = () => player?.play();
byId('sign-in').onclick = () => location.reload();
byId('enlarge').onclick = () => (view.cover ? leave('cover') : goTo({cover: 'video'}));
byId('watch').onclick = () => {
  videoChoice.set(wantsVideo() ? 'off' : '');
  retryAt = 0;
  leave('cover');
};
