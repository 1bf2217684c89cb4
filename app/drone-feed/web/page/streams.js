// Replies that have no end. A browser has six plain connections for all of its windows, and the
// buttons need them, so these go by WebSocket wherever that works.
import {Refusal, address, reach} from './requests.js';

/** @typedef {(bytes: Uint8Array<ArrayBuffer>) => void} Taker */

/**
 * @param {string} path
 * @param {AbortSignal} signal
 * @param {Taker} take
 * @returns {Promise<boolean>} once it has closed, whether it ever opened
 */
function readSocket(path, signal, take) {
  return new Promise(resolve => {
    const socket = new WebSocket(address(path).replace('http', 'ws'));
    let wasOpen = false;
    socket.binaryType = 'arraybuffer';
    socket.onopen = () => (wasOpen = true);
    socket.onmessage = ({data}) => signal.aborted || take(new Uint8Array(data));
    socket.onclose = () => resolve(wasOpen);
    signal.addEventListener('abort', () => socket.close());
  });
}

/**
 * Gives the reply's bytes as they come, until it ends.
 * @param {string} path
 * @param {AbortSignal} signal
 * @param {Taker} take
 */
export async function readStream(path, signal, take) {
  // A WebSocket that fails gives no reason, and makes the browser delay the next by up to a minute.
  const isOffered = await reach(path, {method: 'HEAD', signal}).catch(error => {
    // The browser has now forgotten the password, and another try would bring up its prompt.
    if (error instanceof Refusal && error.status === 401) throw error;
    return false;
  });
  if (isOffered && (await readSocket(path, signal, take).catch(() => false))) return;
  // This gets the reason. It also serves where a proxy or a password stops WebSockets.
  const reader = (await reach(path, {signal})).body?.getReader();
  for (let part; (part = await reader?.read())?.value;) take(part.value);
}

/**
 * Reads server-sent events, each of which has one line of data.
 * @param {(name: string, data: string, id?: string) => void} onEvent
 * @returns {Taker}
 */
export function eventReader(onEvent) {
  const decoder = new TextDecoder();
  let rest = '';
  return bytes => {
    const events = (rest + decoder.decode(bytes, {stream: true})).split('\n\n');
    rest = events.pop() ?? '';
    for (const text of events) {
      const fields = text.split('\n').map(line => line.split(/: (.*)/s));
      const {event, data, id} = Object.fromEntries(fields);
      onEvent(event, data, id);
    }
  };
}
