// What the page gets from drone-feed, for the type checker. docs/web.md describes it.

/** Latitude and longitude. */
type Place = [number, number];
/** Metres to the east and to the south, on the plan. */
type Spot = [number, number];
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

interface Status {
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
  sighting: number;
  label: string;
  first_ms: number;
  views: number;
  score?: number;
  place?: Place;
  radius_m?: number;
  moving?: boolean;
  no_position?: string;
  seen_from?: Place;
  box?: [number, number, number, number];
  verdict?: 'confirmed' | 'dismissed';
}

type JournalEntry = Sighting | {path: Place} | {withdrawn: number};

interface PlanUpdate {
  aircraft: Spot | null;
  path: Spot[];
  covered: string;
  sightings: [number, Spot][];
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
}

interface Window {
  ManagedMediaSource?: typeof MediaSource;
}
