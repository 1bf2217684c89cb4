// Paints the flight from above, as drone-feed lays it out.
import {DEGREE, distance} from './wording.js';

const [INK, BLUE, RED, GREEN, AMBER] = ['#101828', '#1249b0', '#b01e12', '#05603a', '#fde047'];
const [COVERED, EARLIER] = ['#b7e4c3', '#6f8fc9'];

/** @typedef {{x: number, y: number}} Point In pixels. */
/** @typedef {Point & {scale: number}} View Its middle in metres, and the pixels in one. */

/** @typedef {Sighting & {spot: Spot}} Placed At the aircraft's place, if it has none of its own. */
/** @typedef {{sighting: Placed, at: Point, labelWidth: number}} Pin Only a large one has a label. */

const [PIN_RADIUS, LABEL_LEFT, LABEL_HEIGHT] = [7, 11, 18];
const TAP_RADIUS = 26;
/** More error circles would hide the ground, so then only the most important is drawn. */
const MOST_CIRCLES = 12;

export class Drawing {
  /**
   * @param {HTMLCanvasElement} canvas
   * @param {View} view
   */
  constructor(canvas, view) {
    this.view = view;
    /** @type {Pin[]} Those on the screen, the most important first. */
    this.pins = [];
    this.width = canvas.clientWidth;
    this.height = canvas.clientHeight;
    canvas.width = this.width * devicePixelRatio;
    canvas.height = this.height * devicePixelRatio;
    this.pen = /** @type {CanvasRenderingContext2D} */ (canvas.getContext('2d'));
    this.pen.scale(devicePixelRatio, devicePixelRatio);
    Object.assign(this.pen, {font: '700 14px system-ui, sans-serif', lineJoin: 'round'});
  }

  /** @param {Spot} spot */
  pixelOf([x, y]) {
    const {view} = this;
    return {
      x: this.width / 2 + (x - view.x) * view.scale,
      y: this.height / 2 + (y - view.y) * view.scale,
    };
  }

  /**
   * @param {Path2D} shape
   * @param {string} fill
   * @param {string} stroke
   */
  paint(shape, fill, stroke, lineWidth = 2) {
    Object.assign(this.pen, {fillStyle: fill, strokeStyle: stroke, lineWidth});
    this.pen.fill(shape);
    this.pen.stroke(shape);
  }

  /**
   * @param {Point} middle
   * @param {number} radius
   */
  static circle({x, y}, radius) {
    const shape = new Path2D();
    shape.arc(x, y, radius, 0, 2 * Math.PI);
    return shape;
  }

  /**
   * @param {string} text
   * @param {number} x
   * @param {number} y
   */
  write(text, x, y, colour = INK) {
    Object.assign(this.pen, {fillStyle: colour, strokeStyle: '#fff', lineWidth: 4});
    this.pen.strokeText(text, x, y);
    this.pen.fillText(text, x, y);
  }

  /**
   * @param {import('./state.js').Search} search
   * @param {Spot | undefined} aircraft to which the last run's path is drawn on
   */
  drawFlights({searched, paths, runs}, aircraft) {
    const {pen, view} = this;
    pen.save();
    pen.translate(this.width / 2, this.height / 2);
    pen.scale(view.scale, view.scale);
    pen.translate(-view.x, -view.y);
    pen.fillStyle = COVERED;
    pen.fill(searched);
    for (const [run, spots] of paths) {
      const isLast = run === runs.at(-1);
      pen.strokeStyle = isLast ? BLUE : EARLIER;
      pen.lineWidth = (isLast ? 3 : 2) / view.scale;
      pen.beginPath();
      for (const spot of spots) pen.lineTo(...spot);
      if (aircraft && isLast) pen.lineTo(...aircraft);
      pen.stroke();
    }
    pen.restore();
    const first = runs.map(run => paths.get(run)?.[0]).find(Boolean);
    if (!first) return;
    const start = this.pixelOf(first);
    this.paint(Drawing.circle(start, 5), '#fff', BLUE, 3);
    this.write('Start', start.x - 18, start.y + 21, BLUE);
  }

  /**
   * A pin that would crowd a more important one is small and has no number, so the path still shows.
   * @param {Placed[]} sightings the most important first
   * @param {string} pointed the key of one to ring
   */
  drawSightings(sightings, pointed) {
    const dots = new Path2D();
    /** @type {Pin[]} */
    const large = [];
    for (const sighting of sightings) {
      const at = this.pixelOf(sighting.spot);
      if (at.x < 0 || at.x > this.width || at.y < 0 || at.y > this.height) continue;
      const room = LABEL_LEFT + 10 * sighting.name.length + 2 * PIN_RADIUS;
      const isCrowded = large.some(
        other => Math.abs(at.y - other.at.y) < 30 && Math.abs(at.x - other.at.x) < room,
      );
      const pin = {
        sighting,
        at,
        labelWidth: isCrowded ? 0 : this.pen.measureText(sighting.name).width,
      };
      this.pins.push(pin);
      if (!isCrowded) large.push(pin);
      else if (!sighting.verdict) dots.rect(at.x - 1.5, at.y - 1.5, 3, 3);
    }
    for (const {sighting, at} of large.length > MOST_CIRCLES ? large.slice(0, 1) : large) {
      const colour = Drawing.colourOf(sighting);
      const radius = (sighting.radius_m ?? 0) * this.view.scale;
      this.paint(Drawing.circle(at, radius), `${colour}0c`, `${colour}70`, 1);
    }
    this.pen.fillStyle = RED;
    this.pen.fill(dots);
    for (const pin of [...this.pins].reverse()) {
      if (pin.labelWidth || pin.sighting.verdict) this.drawPin(pin, pin.sighting.key === pointed);
    }
  }

  /** @param {Sighting} sighting */
  static colourOf({verdict}) {
    return {confirmed: GREEN, dismissed: INK, none: RED}[verdict ?? 'none'];
  }

  /**
   * It is square once it is confirmed, and hollow if it only shows where the aircraft was.
   * @param {Pin} pin
   * @param {boolean} isPointed
   */
  drawPin({sighting, at, labelWidth}, isPointed) {
    const colour = Drawing.colourOf(sighting);
    let shape = Drawing.circle(at, PIN_RADIUS);
    if (sighting.verdict === 'confirmed') {
      shape = new Path2D();
      shape.rect(at.x - PIN_RADIUS, at.y - PIN_RADIUS, 2 * PIN_RADIUS, 2 * PIN_RADIUS);
    }
    if (isPointed) this.paint(Drawing.circle(at, 22), `${AMBER}c0`, INK, 3);
    if (sighting.place) this.paint(shape, colour, '#fff');
    else this.paint(shape, '#fff', colour, 3);
    if (labelWidth) this.write(sighting.name, at.x + LABEL_LEFT, at.y + 5, colour);
  }

  /**
   * The sightings under a finger. The first is the one that can be seen there, or else the nearest.
   * @param {Point} finger
   */
  hitBy({x, y}) {
    /** @param {Pin} pin */
    const gapTo = ({sighting, at, labelWidth}) => {
      const [across, down] = [x - at.x, Math.abs(y - at.y)];
      const gap = Math.hypot(across, down);
      const isOnLabel =
        across > 0 && across < LABEL_LEFT + labelWidth + 2 && down < LABEL_HEIGHT / 2;
      const isOnShape = (labelWidth || sighting.verdict) && gap <= PIN_RADIUS + 2;
      return isOnShape || (labelWidth && isOnLabel) ? -1 : gap;
    };
    return this.pins
      .filter(pin => gapTo(pin) < TAP_RADIUS)
      .sort((a, b) => gapTo(a) - gapTo(b))
      .map(pin => pin.sighting);
  }

  /**
   * @param {Aircraft & {spot?: Spot}} aircraft
   * @param {boolean} isCurrent or else it is where it was last known to be
   */
  drawAircraft({spot, heading_degrees: heading}, isCurrent) {
    if (!spot) return;
    const {x, y} = this.pixelOf(spot);
    this.pen.save();
    this.pen.translate(x, y);
    this.pen.rotate((heading ?? 0) * DEGREE);
    const arrow = new Path2D('M0,-16L11,12L0,6L-11,12z');
    this.paint(
      heading === undefined ? Drawing.circle({x: 0, y: 0}, 9) : arrow,
      isCurrent ? AMBER : '#fff',
      INK,
    );
    this.pen.restore();
    if (!isCurrent)
      this.write('Last known', x - 16 - this.pen.measureText('Last known').width, y + 5);
  }

  drawNorthAndScale() {
    const most = Math.min(this.width / 3, 140) / this.view.scale;
    const power = 10 ** Math.floor(Math.log10(most));
    const metres = power * ([5, 2].find(step => step * power <= most) ?? 1);
    const key = new Path2D(
      `M12,${this.height - 20}v8h${metres * this.view.scale}v-8M20,54v-26m-6,8l6,-8l6,8`,
    );
    this.paint(key, '#0000', '#fff', 6);
    this.paint(key, '#0000', INK);
    this.write('N', 14, 21);
    this.write(distance(metres), 19, this.height - 19);
  }
}
