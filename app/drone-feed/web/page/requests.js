// Requests to drone-feed. They fail with a sentence for the pilot.
import {farEnd, flight, freshStatus} from './state.js';
import {sentence} from './wording.js';

/** A tap that has not arrived by then is refused, well before the page gives up on it. */
const TAP_LIFE_MS = 6000;
export const REPLY_MS = 10000;

/** drone-feed answered, and said no. */
export class Refusal extends Error {
  /**
   * @param {number} status
   * @param {string} reason
   */
  constructor(status, reason) {
    super(sentence(reason));
    this.status = status;
  }
}

/**
 * The page's own address may hold a user and password, which fetch() refuses.
 * @param {string} path
 */
export function address(path) {
  return new URL(path, location.origin + location.pathname).href;
}

/**
 * A password that no longer fits gives a Refusal, and not the browser's prompt at each try.
 * @param {string} path
 * @param {RequestInit} options
 */
export async function reach(path, {headers, ...options}) {
  const hasNone = flight.link === 'locked' || flight.status?.has_password === false;
  const reply = await fetch(address(path), {
    ...options,
    headers: {...headers, 'Page-Password': hasNone ? 'none' : 'remembered'},
  });
  if (reply.ok) return reply;
  const body = await reply.json().catch(() => ({}));
  throw new Refusal(reply.status, body.error ?? `the request failed (${reply.status})`);
}

/**
 * @param {string} path
 * @param {RequestInit} options
 * @param {string} advice for when there is no answer
 */
async function exchange(path, options, advice) {
  try {
    return await (await reach(path, {...options, signal: AbortSignal.timeout(REPLY_MS)})).json();
  } catch (error) {
    if (error instanceof Refusal) throw error;
    throw new Error(`There was no answer from ${farEnd()}. ${advice}`);
  }
}

/** @param {string} path */
export function ask(path) {
  return exchange(path, {}, flight.isReview ? 'Is it still running?' : 'Check the Wi-Fi.');
}

export function noLink() {
  return new Error(`There is no link to ${farEnd()}, so nothing was changed.`);
}

/**
 * It takes effect soon or never.
 * @param {string} path
 * @param {object} body
 */
export async function post(path, body) {
  const status = freshStatus();
  if (!status) throw noLink();
  const deadline = status.uptime_ms + performance.now() - flight.statusTime + TAP_LIFE_MS;
  return exchange(
    path,
    {method: 'POST', body: JSON.stringify(body), headers: {'Act-Before': deadline.toFixed()}},
    'Unless the page shows that tap, it was lost, and will not take effect later.',
  );
}
