// What the page gets from drone-feed, for the type checker. docs/web.md describes it.

/** Latitude and longitude. */
type Place = [number, number];
/** Metres to the east and to the south, on the plan. */
type Spot = [number, number];
type Verdict = 'confirmed' | 'dismissed' | null;
type Level = 'good' | 'idle' | 'poor' | 'bad';

interface Settings {
  threshold: number;
  classes: string;
  style: string;
  bitrate_kbps: number;
  record: boolean | null;
}

interface Inference {
  backend: string;
  state: string;
  simulated: boolean;
  frame_rate: number;
  inference_rate: number;
  result_age_ms: number | null;
  temperature: number | null;
  faults: number;
}

interface Aircraft {
  place?: Place;
  height_m?: number;
  heading_degrees?: number;
  satellites?: number;
  battery_volts?: number;
  problem?: string;
}

interface Start {
  resumed: boolean;
  styles: string[];
  is_review: boolean;
  is_present: boolean;
}

interface Status {
  uptime_ms: number;
  has_password: boolean;
  has_signal: boolean;
  viewers: number;
  inference: Inference | null;
  aircraft: Aircraft;
  undervoltage: boolean;
  free_bytes: number | null;
  recording: boolean;
  finds_sightings: boolean;
  keeps_marks: boolean;
  unsaved: number;
  run: number | null;
  settings: Settings;
  warnings: string[];
}

interface Sighting {
  /** Also where its verdict is posted. */
  key: string;
  /** Its number, as it is shown. */
  name: string;
  run: string;
  label: string;
  first_ms: number;
  views: number;
  /** A mark has none. */
  score?: number;
  place?: Place;
  spot?: Spot;
  radius_m?: number;
  moving?: boolean;
  no_position?: string;
  seen_from?: Place;
  seen_from_spot?: Spot;
  verdict?: Verdict;
  box?: [number, number, number, number];
  /** The addresses of its pictures, which change when they do. */
  crop?: string;
  around?: string;
  recording?: string;
  recording_seconds?: number;
}

interface SearchUpdate {
  aircraft: Spot | null;
  sightings: Sighting[];
  withdrawn: string[];
  paths: {run: string; spots: Spot[]}[];
  /** More ground, as the data of an SVG path. */
  searched: string;
  area_m2: number;
  runs: string[];
  runs_without_coverage: string[];
  is_backlog: boolean;
  more: boolean;
}

interface StoredRun {
  name: string;
  started_ms: number | null;
  source: string;
  has_report: boolean;
}

interface StoredRecording {
  name: string;
  bytes: number;
}

interface Files {
  runs: StoredRun[] | null;
  recordings: StoredRecording[] | null;
  problem?: string;
}

interface Window {
  ManagedMediaSource?: typeof MediaSource;
}
