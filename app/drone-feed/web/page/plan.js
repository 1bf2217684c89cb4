// Paints the flight from above, as drone-feed lays it out.
import {DEGREE, distance} from './wording.js';

const [INK, BLUE, RED, GREEN, COVERED] = ['#101828', '#1249b0', '#b01e12', '#05603a', '#c6e9cf'];

/** @typedef {{x: number, y: number}} Point In pixels. */
/** @typedef {Point & {scale: number}} View Its middle in metres, and the pixels in one. */

export class Plan {
  /** @type {Spot | null} */
  aircraft = null;
  /** @type {Spot[]} */
  path = [];
  /** @type {Map<number, Spot>} */
  sightings = new Map();
  line = new Path2D();
  covered = new Path2D();

  /** @param {PlanUpdate} update */
  extend({path, covered, sightings}) {
    this.path.push(...path);
    for (const spot of path) this.line.lineTo(...spot);
    this.covered.addPath(new Path2D(covered));
    for (const [id, spot] of sightings) this.sightings.set(id, spot);
  }
}

export class Drawing {
  /**
   * @param {HTMLCanvasElement} canvas
   * @param {Plan} plan
   * @param {View} view
   */
  constructor(canvas, plan, view) {
    this.plan = plan;
    this.view = view;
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

  /** @param {Spot | undefined} aircraft to which the path is drawn on */
  drawFlight(aircraft) {
    const {pen, view, plan} = this;
    pen.save();
    pen.translate(this.width / 2, this.height / 2);
    pen.scale(view.scale, view.scale);
    pen.translate(-view.x, -view.y);
    pen.fillStyle = COVERED;
    pen.fill(plan.covered);
    Object.assign(pen, {strokeStyle: BLUE, lineWidth: 3 / view.scale});
    const line = new Path2D(plan.line);
    if (aircraft) line.lineTo(...aircraft);
    pen.stroke(line);
    pen.restore();
    if (!plan.path.length) return;
    const start = this.pixelOf(plan.path[0]);
    this.paint(Drawing.circle(start, 5), '#fff', BLUE, 3);
    this.write('Start', start.x - 18, start.y + 21, BLUE);
  }

  /** @param {(Sighting & {spot: Spot})[]} sightings the newest first */
  drawSightings(sightings) {
    const marks = sightings.map(sighting => ({
      ...sighting,
      at: this.pixelOf(sighting.spot),
      colour: sighting.verdict ? GREEN : RED,
    }));
    for (const {at, colour, radius_m: radius = 0} of marks) {
      this.paint(Drawing.circle(at, radius * this.view.scale), `${colour}10`, `${colour}70`, 1);
    }
    // A mark that would crowd a newer one is small and has no number, so the path still shows.
    /** @type {typeof marks} */
    const large = [];
    for (const mark of marks) {
      const {x, y} = mark.at;
      if (x < 0 || x > this.width || y < 0 || y > this.height) continue;
      const isCrowded = large.some(({at}) => Math.abs(x - at.x) < 36 && Math.abs(y - at.y) < 26);
      if (isCrowded && !mark.verdict)
        this.paint(Drawing.circle(mark.at, 2.5), mark.colour, '#fff', 0.5);
      else large.push(mark);
    }
    for (const {at, colour, verdict, sighting} of large) {
      const square = new Path2D(`M${at.x - 6},${at.y - 6}h12v12h-12z`);
      this.paint(verdict ? square : Drawing.circle(at, 6), colour, '#fff');
      this.write(String(sighting), at.x + 10, at.y + 5, colour);
    }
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
      isCurrent ? '#fde047' : '#fff',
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
