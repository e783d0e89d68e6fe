// Signs in, and shows the page that the address's fragment names.

import { get, post } from "./api.js";
import { fill, h } from "./dom.js";
import { missionPage } from "./mission/page.js";
import { agentsPage } from "./pages/agents.js";
import { approvalsPage } from "./pages/approvals.js";
import { casesPage } from "./pages/cases.js";
import { missionsPage } from "./pages/missions.js";
import { providersPage } from "./pages/providers.js";
import { signInPage } from "./pages/sign-in.js";
import { openShell } from "./shell.js";
import { startPage } from "./start/page.js";
import { retryPage } from "./start/retry.js";
import { button, empty } from "./widgets.js";

const ROUTES = [
  [/^#?\/?(?:missions)?$/, "Missions", missionsPage],
  [/^#\/missions\/new$/, "New mission", startPage],
  [/^#\/missions\/([0-9a-f-]{36})$/, "Mission", missionPage],
  [/^#\/missions\/([0-9a-f-]{36})\/retry$/, "Retry", retryPage],
  [/^#\/approvals$/, "Approvals", approvalsPage],
  [/^#\/cases$/, "Cases", casesPage],
  [/^#\/agents$/, "Agents", agentsPage],
  [/^#\/providers$/, "Providers", providersPage],
  [/^/, "Not found", () => Promise.reject(new Error("There is no page at this address."))],
];

let shell = null;
let visit = new AbortController();

async function start() {
  visit.abort();
  shell?.close();
  shell = null;
  const [, code] = location.hash.match(/^#\/sign-in\/(.+)/) ?? [];
  let refusal = null;
  if (code) {
    history.replaceState(null, "", "#/missions");
    await post("/session", { code }).catch((error) => (refusal = error.message));
  }
  try {
    shell = openShell(await get("/session"), start);
  } catch (error) {
    return signInPage(refusal ?? (error.status === 401 ? null : error.message), start);
  }
  await route();
}

async function route() {
  if (!shell || location.hash.startsWith("#/sign-in/")) return start();
  visit.abort();
  const { signal } = (visit = new AbortController());
  const [pattern, title, page] = ROUTES.find(([pattern]) => pattern.test(location.hash));
  const [, id] = location.hash.match(pattern);
  const root = shell.turnTo(title);
  try {
    await page(root, { session: shell.session, signal, id });
  } catch (error) {
    if (signal.aborted) return;
    visit.abort();
    const failure = empty("cases", "This page cannot be shown", error.message);
    failure.append(button("", "Try again", route));
    fill(root, h("h1", title), failure);
  }
}

addEventListener("hashchange", route);
addEventListener("signedout", () => shell && start());
start();
