// A mission's events, each once and in order, whatever happens to the connection.

import { request } from "../api.js";
import { refresh, sleep, visible } from "../live.js";

const SILENCE_MS = 45_000; // The gateway pings every 15 seconds.

/** Appends to `events` until `signal` aborts. Money can still be booked after a mission's end. */
export async function follow(id, events, signal) {
  while (!signal.aborted) {
    // Browsers allow few connections to a host, so a hidden tab gives its own up.
    await visible();
    const attempt = new AbortController();
    addEventListener("visibilitychange", () => attempt.abort(), { signal: attempt.signal });
    try {
      const stop = AbortSignal.any([signal, attempt.signal]);
      for await (const batch of read(id, events.at(-1)?.seq ?? 0, true, stop)) {
        events.push(...batch);
        refresh();
      }
    } catch {
      refresh(); // The page's own requests find out what is wrong, and say so.
    }
    attempt.abort();
    await sleep(events.some((event) => event.type === "mission.ended") ? 5000 : 1000);
  }
}

/** The narrator writes once the mission has ended. Gives its lines by event number. */
export async function narration(id, signal) {
  const lines = {};
  for await (const batch of read(id, 0, false, signal)) {
    for (const event of batch) if (event.narration) lines[event.seq] = event.narration;
  }
  return lines;
}

// EventSource would need a listener for every type of event, and cannot notice silence.
async function* read(id, after, live, signal) {
  const headers = { "Last-Event-ID": after };
  const response = await request("GET", `/missions/${id}/events?follow=${live}`, {
    headers,
    signal,
  });
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  let unfinished = "";
  while (true) {
    const watchdog = setTimeout(() => reader.cancel(), SILENCE_MS);
    const { value, done } = await reader.read().finally(() => clearTimeout(watchdog));
    if (done) return;
    const lines = (unfinished + value).split("\n");
    unfinished = lines.pop();
    const data = lines.filter((line) => line.startsWith("data:"));
    if (data.length) yield data.map((line) => JSON.parse(line.slice("data:".length)));
  }
}
