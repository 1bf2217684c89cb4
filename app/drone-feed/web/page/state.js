// All that drone-feed has told: how it is, and the search that the page shows.

export class Search {
  /** @type {Map<string, Sighting>} By key. */
  sightings = new Map();
  /** @type {Set<string>} The keys of those that turned out to be earlier ones. */
  withdrawn = new Set();
  /** Rises whenever a sighting changes. */
  revision = 0;
  /** @type {Spot | null} */
  aircraft = null;
  /** @type {Map<string, Spot[]>} By run. */
  paths = new Map();
  searched = new Path2D();
  area = 0;
  /** @type {string[]} */
  runs = [];
  /** @type {string[]} */
  runsWithoutCoverage = [];
  /** More of what was known before the page connected is on its way. */
  isLoading = true;

  constructor(isPresent = true) {
    this.isPresent = isPresent;
  }

  /**
   * @param {SearchUpdate} update
   * @returns {Sighting[]} those that have only just been seen
   */
  take(update) {
    const arrivals = update.sightings.filter(({key}) => !this.sightings.has(key));
    for (const sighting of update.sightings) this.sightings.set(sighting.key, sighting);
    for (const key of update.withdrawn) {
      this.sightings.delete(key);
      this.withdrawn.add(key);
    }
    if (update.sightings.length || update.withdrawn.length) ++this.revision;
    for (const {run, spots} of update.paths) {
      this.paths.set(run, (this.paths.get(run) ?? []).concat(spots));
    }
    if (update.searched) this.searched.addPath(new Path2D(update.searched));
    this.aircraft = update.aircraft;
    this.area = update.area_m2;
    this.runs = update.runs;
    this.runsWithoutCoverage = update.runs_without_coverage;
    this.isLoading = update.more;
    return update.is_backlog ? [] : arrivals;
  }
}

export const flight = {
  /** @type {'connecting' | 'up' | 'down' | 'refused' | 'locked'} The last is for a password. */
  link: 'connecting',
  /** Why drone-feed refused the link. */
  refusal: '',
  /** @type {Status | null} The last, which is old unless the link is up. */
  status: null,
  /** When it came, by performance.now(). */
  statusTime: 0,
  search: new Search(),
  isReview: false,
  /** @type {string[]} */
  styles: [],
};

/** The status, unless it is old. */
export function freshStatus() {
  return flight.link === 'up' ? flight.status : null;
}

/** Where the aircraft is on the plan, unless that is old. */
export function aircraftSpot() {
  return freshStatus() && flight.search.aircraft;
}

/** Whether the search that is shown is being flown. */
export function isInFlight() {
  return !flight.isReview && flight.search.isPresent;
}

/** What the page is talking to, in words. */
export function farEnd() {
  return flight.isReview ? 'drone-feed' : 'the aircraft';
}
