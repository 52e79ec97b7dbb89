// Clips are fetched whole before they play, so that none stalls in the middle of a trial.

const KEPT = 16;
const LONGEST_STALL_MS = 30_000;
const loads = new Map();

/** The server has lost the clip, so the participant's connection is not to blame. */
export class MissingClip extends Error {}

/** A slow connection may take as long as it needs. Only one that brings nothing is given up. */
async function download(url, cache) {
  const stalled = new AbortController();
  let timer;
  function waitAnew() {
    clearTimeout(timer);
    timer = setTimeout(() => stalled.abort(), LONGEST_STALL_MS);
  }
  try {
    waitAnew();
    const response = await fetch(url, { cache, signal: stalled.signal });
    if (response.headers.has("Clip-Missing")) throw new MissingClip(url);
    if (!response.ok) throw new Error(`${url}: ${response.status}`);
    const reader = response.body.getReader();
    const parts = [];
    for (let part = await reader.read(); !part.done; part = await reader.read()) {
      parts.push(part.value);
      waitAnew();
    }
    return new Blob(parts, { type: response.headers.get("Content-Type") ?? "" });
  } finally {
    clearTimeout(timer);
  }
}

/** The address of a video's first frame. A picture is its own. */
export function posterOf(url) {
  return url.replace(/^clips(.*)\.mp4$/, "posters$1.jpg");
}

/** Resolves with a video's first frame as a Blob, or with null: a clip plays without it. */
export function loadPoster(url) {
  const poster = posterOf(url);
  return poster === url ? Promise.resolve(null) : loadClip(poster).catch(() => null);
}

/** Resolves with the clip as a Blob. `afresh` passes over every copy, which may be damaged. */
export function loadClip(url, afresh = false) {
  if (afresh || !loads.has(url)) {
    const load = download(url, afresh ? "reload" : "default");
    load.catch(() => loads.get(url) === load && loads.delete(url));
    loads.set(url, load);
    if (loads.size > KEPT) loads.delete(loads.keys().next().value);
  }
  return loads.get(url);
}
