// Passes a page's code to tiqr-client, with what the browser says about that page. It decides nothing.
"use strict";

chrome.runtime.onConnect.addListener((page) => {
  page.onMessage.addListener(({ code, contentType }) => {
    const host = chrome.runtime.connectNative("tiqr_client");
    host.onMessage.addListener((verdict) => page.postMessage(verdict));
    host.onDisconnect.addListener(() => {
      const cause = host.error || chrome.runtime.lastError;
      page.postMessage({ ok: false, error: { code: "no_host", message: cause ? cause.message : "" } });
    });
    // The host withdraws its question when its input ends.
    page.onDisconnect.addListener(() => host.disconnect());
    host.postMessage({ origin: page.sender.origin, topFrame: page.sender.frameId === 0, contentType, code });
  });
});

/** Runs page.js on the sites that the user has granted. A wildcard, as in the browser's "all sites", does not count. */
async function followPermissions() {
  const { origins } = await chrome.permissions.getAll();
  const matches = origins.filter((pattern) => /^https?:\/\/[^*/]+\//.test(pattern));
  await chrome.scripting.unregisterContentScripts();
  if (matches.length > 0) {
    await chrome.scripting.registerContentScripts([{ id: "page", js: ["page.js"], matches, runAt: "document_end" }]);
  }
}

const { onInstalled, onStartup } = chrome.runtime;
for (const event of [onInstalled, onStartup, chrome.permissions.onAdded, chrome.permissions.onRemoved]) {
  event.addListener(() => navigator.locks.request("permissions", followPermissions));
}
