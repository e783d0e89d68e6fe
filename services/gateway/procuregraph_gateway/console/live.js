// Keeps a page up to date, across dropped connections.

const cues = new EventTarget();

/** Has everything on the page look again at once. */
export const refresh = () => cues.dispatchEvent(new Event("refresh"));

export const sleep = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

export async function visible() {
  while (document.hidden) {
    await new Promise((resolve) => addEventListener("visibilitychange", resolve, { once: true }));
  }
}

/** Loads and draws until `signal` aborts. It throws what another try would not put right. */
export async function keepFresh(signal, load, draw, everyMs = 3000) {
  let wake;
  cues.addEventListener("refresh", () => wake(), { signal });
  while (!signal.aborted) {
    const cued = new Promise((resolve) => (wake = resolve));
    try {
      const data = await load();
      if (signal.aborted) return;
      draw(data);
      dispatchEvent(new CustomEvent("connection"));
    } catch (error) {
      if (!error.passing) throw error;
      dispatchEvent(new CustomEvent("connection", { detail: error.message }));
    }
    await Promise.all([sleep(250), Promise.race([cued, sleep(everyMs)])]);
    await visible();
  }
}
