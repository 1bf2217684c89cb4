// One connection's worth of video: fragmented MP4 into Media Source, held at the live edge.
import {Refusal} from './requests.js';
import {readStream} from './streams.js';

// iPhones have only the managed kind.
const Source = window.MediaSource ?? window.ManagedMediaSource;

// Seconds of video that have come and are not yet shown.
const EASY_LEAD = 0.07;
const HURRY_LEAD = 0.13;
const JUMP_LEAD = 0.8;
// Removing video also removes what depends on it, up to the next keyframe, 10 s later at most.
const KEPT_SECONDS = 12;
/** Seconds a second by which this device's clock may outrun the aircraft's. */
const CLOCK_DRIFT = 0.001;

const VIDEO_TYPE = 'video/mp4; codecs="avc1.42E028"';
/** WebKit stalls at each change of rate, so there the picture only ever jumps. */
const CAN_HURRY = !navigator.vendor.startsWith('Apple');

export const canPlay = Boolean(Source?.isTypeSupported(VIDEO_TYPE));

export function seconds() {
  return performance.now() / 1000;
}

/** @param {Uint8Array[]} parts */
function joined(parts) {
  const whole = new Uint8Array(parts.reduce((sum, part) => sum + part.length, 0));
  parts.reduce((at, part) => (whole.set(part, at), at + part.length), 0);
  return whole;
}

export class Player {
  /** @param {HTMLVideoElement} video */
  constructor(video) {
    this.video = video;
    this.aborter = new AbortController();
    this.heardAt = seconds();
    /** Our clock less the video's, at the quickest that a picture has come. */
    this.offset = Infinity;
    this.hasPicture = false;
    this.needsTap = false;
    /** Why drone-feed gave no video, if it said. */
    this.refusal = '';
    this.hasEnded = false;
    this.trimmedAt = 0;
    /** @type {Uint8Array<ArrayBuffer>[]} What has come, and waits for the buffer. */
    this.waiting = [];
    /** @type {SourceBuffer | null} */
    this.buffer = null;
    /** @type {MediaSource | null} */
    this.source = null;
    readStream('api/video', this.aborter.signal, bytes => this.take(bytes))
      .catch(error => (this.refusal = error instanceof Refusal ? error.message : ''))
      .then(() => this.stop());
  }

  stop() {
    this.hasEnded = true;
    this.aborter.abort();
  }

  /** When the picture on the screen would have come over a perfect link, on seconds()'s clock. */
  pictureTime() {
    this.hasPicture ||=
      this.offset < Infinity && this.video.currentTime > 0 && this.video.readyState >= 2;
    return this.hasPicture && !this.video.seeking ? this.offset + this.video.currentTime : null;
  }

  /** @param {Uint8Array<ArrayBuffer>} bytes */
  take(bytes) {
    this.waiting.push(bytes);
    this.source ??= this.attach();
    this.feed();
  }

  attach() {
    const source = new Source();
    const open = () => {
      if (this.hasEnded) return;
      const buffer = (this.buffer = source.addSourceBuffer(VIDEO_TYPE));
      buffer.onupdateend = () => {
        if (!this.hasEnded && buffer.buffered.length) this.keepUp(buffer.buffered);
        this.feed();
      };
      this.feed();
    };
    source.addEventListener('sourceopen', open, {once: true});
    URL.revokeObjectURL(this.video.src);
    this.video.src = URL.createObjectURL(source);
    return source;
  }

  feed() {
    const {buffer, video, waiting} = this;
    if (!buffer || buffer.updating || this.hasEnded) return;
    try {
      if (video.currentTime - this.trimmedAt > KEPT_SECONDS) {
        this.trimmedAt = video.currentTime;
        buffer.remove(0, video.currentTime - KEPT_SECONDS);
      } else if (waiting.length) {
        buffer.appendBuffer(joined(waiting.splice(0)));
      }
    } catch {
      this.stop();
    }
  }

  /** @param {TimeRanges} ranges */
  keepUp(ranges) {
    const {video} = this;
    const [start, end] = [ranges.start(ranges.length - 1), ranges.end(ranges.length - 1)];
    const now = seconds();
    this.offset = Math.min(this.offset + (now - this.heardAt) * CLOCK_DRIFT, now - end);
    this.heardAt = now;
    const lead = end - video.currentTime;
    // A slow device must be let finish one jump before the next.
    if (video.currentTime < start || (lead > JUMP_LEAD && !video.seeking && !this.needsTap)) {
      video.currentTime = Math.max(start, end - EASY_LEAD);
    } else if (CAN_HURRY && lead > HURRY_LEAD) {
      video.playbackRate = lead > 2 * HURRY_LEAD ? 1.5 : 1.15;
    } else if (CAN_HURRY && lead < EASY_LEAD) {
      video.playbackRate = 1;
    }
    if (video.paused && !this.needsTap) this.play();
  }

  /** A phone that is saving power plays nothing until it is tapped. */
  play() {
    this.needsTap = false;
    this.video.play().catch(error => (this.needsTap = error.name === 'NotAllowedError'));
  }
}
