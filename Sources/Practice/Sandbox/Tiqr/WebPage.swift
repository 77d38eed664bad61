import Encodings
import JSONCoding

enum WebPage {
    /// What PHP makes of an exception that nothing caught.
    static let stackTrace: String = """
        <h1>Exception</h1>
        <pre>RuntimeException: not found in /srv/tiqr/Service.php:214
        Stack trace:
        #0 /srv/tiqr/index.php(37): Service-&gt;handle()
        #1 {main}</pre>
        """

    /// The page for people. It does everything through the JSON API.
    static let html: String = """
        <!doctype html>
        <html lang="en">
        <meta charset="utf-8">
        <meta name="viewport" content="width=device-width, initial-scale=1">
        <title>Tiqr Sandbox</title>
        <link rel="icon" href="/logo.png">
        <style>
          :root { color-scheme: light dark; font: 16px/1.5 system-ui, sans-serif; }
          body { max-width: 36rem; margin: 1.5rem auto; padding: 0 1rem; }
          input, button { font: inherit; padding: .3rem .7rem; }
          #qr { display: block; width: 280px; image-rendering: pixelated; }
          #link { font: 13px monospace; overflow-wrap: anywhere; }
          #status { font-size: 1.3rem; font-weight: 600; }
          #status[data-state=approved], #status[data-state=enrolled] { color: #1a9c48; }
          #status[data-state=expired], #status[data-state=failed] { color: #d9453d; }
          @media (prefers-color-scheme: dark) { #qr { filter: invert(.92); } }
        </style>
        <h1>Tiqr Sandbox</h1>
        <form>
          <label>User <input id="user" name="user" value="demo" autocomplete="off"></label>
          <button id="enroll" name="action" value="enroll">Enrol</button>
          <button id="login" name="action" value="login">Log in</button>
        </form>
        <p>With the browser extension, see <a id="relay" href="/relay">a phishing page</a> be refused.</p>
        <p id="status" role="status">Enrol first, then log in.</p>
        <section id="code" hidden>
          <img id="qr" alt="QR code">
          <p>Give a screenshot or this link to <code id="command"></code><br><a id="link"></a></p>
          <form id="offline">
            <label>Or type the offline response <input id="response" size="10" autocomplete="off"></label>
            <button>Check</button>
          </form>
        </section>
        <script>
          const $ = id => document.getElementById(id);
          const call = async (url, body) => (await fetch(url, body && {method: "POST", body: JSON.stringify(body)})).json();
          function show(state, text) {
            $("status").dataset.state = state;
            $("status").textContent = text;
            $("code").hidden = !["pending", "fetched"].includes(state);
          }
          async function follow(offer) {
            const {state, user} = await call(offer.status);
            show(state, {
              pending: "Waiting for the app", fetched: "Waiting for you to confirm in the app", enrolled: `Enrolled ${user}`,
              approved: `Logged in as ${user}`, expired: "The code has expired",
            }[state]);
            document.title = state === "approved" ? "Logged in - Tiqr Sandbox" : "Tiqr Sandbox";
            if (!$("code").hidden) setTimeout(() => follow(offer), 300);
          }
          async function begin(action, user) {
            const enrols = action === "enroll";
            const offer = await call(enrols ? "/api/enrollments" : "/api/logins", {user});
            if (offer.error) return show("failed", `Cannot start: ${offer.error}`);
            $("qr").src = offer.qr;
            $("link").href = $("link").textContent = offer.link;
            $("command").textContent = enrols ? "tiqr-client enroll" : "tiqr-client auth";
            $("offline").hidden = enrols;
            $("offline").onsubmit = async event => {
              event.preventDefault();
              const {state} = await call("/api/offline", {id: offer.id, user: $("user").value, response: $("response").value});
              $("response").value = "";
              $("response").placeholder = state === "approved" ? "" : "wrong";
            };
            follow(offer);
          }
          $("relay").onclick = () => {
          $("relay").hostname = location.hostname === "localhost" ? "127.0.0.1" : "localhost";
          $("relay").search = new URLSearchParams({user: $("user").value});
        };

        const asked = new URLSearchParams(location.search);
          if (asked.has("user")) $("user").value = asked.get("user");
          if (asked.has("action")) begin(asked.get("action"), asked.get("user"));
        </script>
        </html>
        """
}
