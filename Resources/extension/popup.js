// The button and its shortcut: looks at the page in front, and says what came of it.
"use strict";

const [heading, details, button] = ["h1", "p", "button"].map(
  (name) => /** @type {HTMLElement} */ (document.querySelector(name)),
);

/**
 * @param {string} outcome Names a heading in _locales, and the text that goes with it.
 * @param {string} [cause] The host's own words.
 */
function say(outcome, cause = "") {
  document.body.className = outcome;
  document.title = heading.textContent = chrome.i18n.getMessage(outcome);
  details.textContent = chrome.i18n.getMessage(`${outcome}Details`, [cause]);
}

/**
 * Only the browser's own prompt grants a site, and that binds no identity to it.
 * @param {URL} site
 */
async function offerPermission(site) {
  // Firefox never matches a pattern with a port. The host does tell ports apart.
  const permission = { origins: [`${site.protocol}//${site.hostname}/*`] };
  const canBeGranted = site.protocol === "https:" || ["localhost", "127.0.0.1"].includes(site.hostname);
  button.textContent = chrome.i18n.getMessage("grant", [site.hostname]);
  button.onclick = async () => {
    button.hidden = await chrome.permissions.request(permission);
  };
  button.hidden = !canBeGranted || (await chrome.permissions.contains(permission));
}

async function lookAtPage() {
  const [tab] = await chrome.tabs.query({ active: true, currentWindow: true });
  await chrome.scripting.executeScript({ target: { tabId: tab.id }, files: ["page.js"] });
  say("asking");
  offerPermission(new URL(tab.url));
  // A page that has logged in goes away, often before it could pass the verdict on.
  const verdict = await chrome.tabs.sendMessage(tab.id, "look", { frameId: 0 }).catch(() => window.close());
  if (!verdict) return say("noCode");
  if (verdict.ok) return say("taken");
  /** @type {Record<string, string>} */
  const outcomes = { wrong_origin: "refused", no_host: "noHost" };
  return say(outcomes[verdict.error.code] || "failed", verdict.error.message);
}

document.documentElement.lang = chrome.i18n.getMessage("language");
lookAtPage().catch(() => say("closedPage"));
