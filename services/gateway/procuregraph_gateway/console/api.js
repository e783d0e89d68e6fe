// The gateway's public API. The session's cookie is sent by the browser, and unreadable here.

export class ApiError extends Error {
  constructor(status, code, detail) {
    super(detail);
    Object.assign(this, { status, code });
  }

  get passing() {
    return this.status === 0 || this.status === 429 || this.status >= 500;
  }
}

const unreachable = () => new ApiError(0, "unreachable", "The gateway is not answering.");

export async function request(method, path, { body, headers = {}, signal } = {}) {
  if (body && !(body instanceof FormData)) {
    body = JSON.stringify(body);
    headers = { ...headers, "Content-Type": "application/json" };
  }
  const response = await fetch(`/api${path}`, { method, body, headers, signal }).catch(() => {
    throw unreachable();
  });
  if (response.ok) return response;
  if (response.status === 401 && path !== "/session") dispatchEvent(new Event("signedout"));
  const problem = await response.json().catch(() => ({}));
  const detail = problem.detail ?? `The server answered ${response.status}.`;
  throw new ApiError(response.status, problem.code, detail);
}

async function json(response) {
  if (response.status === 204) return null;
  return response.json().catch(() => Promise.reject(unreachable()));
}

export const get = (path, options) => request("GET", path, options).then(json);

export const post = (path, body, headers) => request("POST", path, { body, headers }).then(json);

/** The first `pages` pages of a paged route, and whether more follow. */
export async function paged(path, pages, limit = 50) {
  const items = [];
  let cursor = null;
  do {
    const query = new URLSearchParams(cursor ? { limit, cursor } : { limit });
    const page = await get(`${path}${path.includes("?") ? "&" : "?"}${query}`);
    items.push(...page.items);
    cursor = page.next_cursor;
  } while (cursor && --pages);
  return { items, more: Boolean(cursor) };
}

/** Made once for each thing that a person means to do, so that a second try cannot do it twice. */
export function idempotencyKey() {
  return { "Idempotency-Key": crypto.getRandomValues(new Uint32Array(4)).join("-") };
}

export async function download(response, name) {
  const named = response.headers.get("Content-Disposition")?.split("''")[1];
  const link = document.createElement("a");
  link.download = name ?? decodeURIComponent(named).replace(/(\.\w+)?$/, "-labelled$1");
  link.href = URL.createObjectURL(await response.blob());
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
}
