// Finds the page's Tiqr code, and offers it to tiqr-client. It changes nothing in the page, and fetches nothing.
"use strict";

(() => {
  // The button injects this again where it already runs.
  if (globalThis.isLookingForCodes) return;
  globalThis.isLookingForCodes = true;

  const TIQR_LINK = /^\s*(tiqr\w*:|eduid(auth|enroll):|https:[^?#]*\/tiqr(auth|enroll)\/?\?)/i;
  /** A page that makes codes in a loop gets no more than this, until the button is pressed. */
  const MOST_OFFERS = 20;
  const SMALLEST_SIDE = 64;
  const LARGEST_SIDE = 1000;
  /** The host's verdicts on a picture that holds no code to answer. */
  const NOTHING_THERE = ["no_qr_code", "invalid_link", "unreadable_source", "too_large"];

  /** @type {Set<string>} */
  const seen = new Set();
  /** @type {WeakMap<EventTarget, string>} */
  let drawn = new WeakMap();
  /** @type {{code: string, port: Port} | null} */
  let question = null;
  let offersLeft = MOST_OFFERS;
  /** @type {((verdict: Verdict | null) => void) | null} */
  let tellButton = null;

  /** @returns {string[]} The links, or else the pictures that could be a code. */
  function codesOnPage() {
    const links = [...document.links].map((link) => link.getAttribute("href") || "").filter((to) => TIQR_LINK.test(to));
    if (links.length > 0) return links;
    return [...document.images].filter(mayBeCode).slice(0, MOST_OFFERS).map(pixels).filter(Boolean);
  }

  /** @param {HTMLImageElement} image */
  function mayBeCode({ complete, naturalWidth, naturalHeight, width }) {
    const shape = naturalWidth / naturalHeight;
    return complete && Math.max(naturalWidth, width) >= SMALLEST_SIDE && shape > 2 / 3 && shape < 3 / 2;
  }

  /**
   * The picture as it was loaded. A second request could start another enrolment.
   * @param {HTMLImageElement} image
   * @returns {string} A data: URI, or nothing if the picture is another site's.
   */
  function pixels(image) {
    if (!drawn.has(image)) {
      const canvas = document.createElement("canvas");
      canvas.width = Math.min(Math.max(image.naturalWidth, image.width), LARGEST_SIDE);
      canvas.height = (canvas.width * image.naturalHeight) / image.naturalWidth;
      const context = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d", { willReadFrequently: true }));
      context.imageSmoothingEnabled = canvas.width < image.naturalWidth;
      try {
        context.drawImage(image, 0, 0, canvas.width, canvas.height);
        drawn.set(image, canvas.toDataURL());
      } catch (refusal) {
        drawn.set(image, "");
      }
    }
    return drawn.get(image) || "";
  }

  function look() {
    if (!question && (document.hidden || offersLeft === 0)) return tell(null);
    const codes = codesOnPage();
    if (question && codes.includes(question.code)) return;
    withdraw();
    const code = codes.find((each) => !seen.has(each));
    return code && !document.hidden && offersLeft > 0 ? offer(code, codes) : tell(null);
  }

  /**
   * @param {string} code
   * @param {string[]} beside All that the page shows. Together they get one question.
   */
  function offer(code, beside) {
    offersLeft -= 1;
    seen.add(code);
    const port = chrome.runtime.connect();
    question = { code, port };
    port.onMessage.addListener((/** @type {Verdict} */ verdict) => {
      withdraw();
      if (verdict.ok || !NOTHING_THERE.includes(verdict.error.code)) {
        beside.forEach((each) => seen.add(each));
        if (!verdict.ok && verdict.error.code === "wrong_origin") offersLeft = 0;
        tell(verdict);
      }
      look();
    });
    port.onDisconnect.addListener(() => {
      withdraw();
      tell({ ok: false, error: { code: "no_host", message: "" } });
    });
    port.postMessage({ code, contentType: document.contentType });
  }

  function withdraw() {
    if (question) question.port.disconnect();
    question = null;
  }

  /** @param {Verdict | null} verdict Null if the page has no code to answer. */
  function tell(verdict) {
    if (tellButton) tellButton(verdict);
    tellButton = null;
  }

  chrome.runtime.onMessage.addListener((_press, _sender, reply) => {
    tellButton = reply;
    offersLeft = MOST_OFFERS;
    drawn = new WeakMap();
    if (!question) seen.clear();
    look();
    return true;
  });

  new MutationObserver(look).observe(document, { subtree: true, childList: true, attributeFilter: ["href"] });
  document.addEventListener(
    "load",
    ({ target }) => {
      if (target) drawn.delete(target);
      look();
    },
    { capture: true },
  );
  document.addEventListener("visibilitychange", look);
  // Firefox keeps the port of a page that the user has left.
  addEventListener("pagehide", withdraw);
  look();
})();
