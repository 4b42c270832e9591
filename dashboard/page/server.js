// Requests, the answers that are kept, and whether the server can be reached.

const SILENT = "The server does not answer. Is it running, and the tunnel open?";
const PING_MS = 1000, PATIENCE_MS = 4000, MOST_KEPT_BYTES = 2 ** 28;
// A browser opens six connections to a server. Slow answers must leave some for the quick ones.
const MOST_SLOW = 3, QUICK = ["ping", "runs", "run", "steer", "steering"];

// The token leaves the address bar, so that it is in no screenshot or bookmark. Only pages from this
// very host and port can read the storage, and the token dies with the server.
const given = new URLSearchParams(location.search).get("token");
if (given) {
  localStorage.setItem("token", given);
  history.replaceState(null, "", location.pathname + location.hash);
}

/** `recoveries` counts the times that the server has come back. */
export const connection = {lost: false, recoveries: 0};

const kept = new Map(), waiting = [];
let underWay = new AbortController(), keptBytes = 0, slow = 0;

function urlOf(route, query) {
  const pairs = Object.entries(query).flatMap(([name, values]) =>
    [values].flat().filter(value => value != null && value !== "").map(value => [name, value]));
  return `api/${route}?${new URLSearchParams(pairs)}`;
}

async function send(url, body, signal) {
  let reply, text;
  try {
    reply = await fetch(url, {method: body ? "POST" : "GET", body: JSON.stringify(body), signal,
                              headers: {Authorization: `Bearer ${localStorage.getItem("token")}`}});
    text = await reply.text();
  } catch {
    connection.lost ||= signal.reason !== "retry";
    throw new Error(SILENT);
  }
  connection.lost ||= reply.status === 401;
  const answer = text.startsWith("{") ? JSON.parse(text) : {error: reply.statusText};
  if (!reply.ok) throw new Error(answer.error);
  return {answer, bytes: text.length};
}

async function inTurn(task) {
  if (slow++ >= MOST_SLOW) await new Promise(resolve => waiting.push(resolve));
  try {
    return await task();
  } finally {
    slow--;
    waiting.shift()?.();
  }
}

function keep(url, entry) {
  if (!kept.delete(url)) keptBytes += entry.bytes;
  kept.set(url, entry);
  for (const [oldest, {bytes}] of kept) {
    if (keptBytes <= MOST_KEPT_BYTES) break;
    kept.delete(oldest);
    keptBytes -= bytes;
  }
}

export const isKept = (route, query) => kept.has(urlOf(route, query));

/** A list in `query` repeats its name, and a `body` makes the request a POST. The answer is kept if
 *  the query has the `stamp` of the files that it rests on. */
export async function ask(route, query = {}, body) {
  const url = urlOf(route, query), request = () => send(url, body, underWay.signal);
  const entry = kept.get(url) ?? await (QUICK.includes(route) ? request() : inTurn(request));
  if (query.stamp) keep(url, entry);
  return entry.answer;
}

export function bytesOf(base64) {
  const text = atob(base64), bytes = new Uint8Array(text.length);
  for (let b = 0; b < bytes.length; b++) bytes[b] = text.charCodeAt(b);
  return bytes;
}

/** Call `report` every second, with what is wrong or with "". Once the server is back, requests that
 *  may hang on a dead connection are given up, and views ask again. */
export async function watchServer(report) {
  for (;;) {
    if (!document.hidden) {
      const trouble = await send(urlOf("ping", {}), undefined, AbortSignal.timeout(PATIENCE_MS))
        .then(() => "", error => error.message);
      const recovered = !trouble && connection.lost;
      if (recovered) {
        underWay.abort("retry");
        underWay = new AbortController();
        connection.lost = false;
        connection.recoveries++;
      }
      report(trouble, recovered);
    }
    await new Promise(resolve => setTimeout(resolve, PING_MS));
  }
}
