// Calls to the API with the browser's own sign-in.

const PATIENCE_MS = 15_000;

/** Never throws. `problem` is "offline" or "signed-out", which pass, or "stale" or "refused", which need a decision. */
export async function request(url, body, { keepalive = false } = {}) {
  // Read each time: signing in again, in any tab, changes the token.
  const token = document.cookie.match(/(?:^|; )csrftoken=([^;]*)/)?.[1] ?? "";
  const headers = { Accept: "application/json", "Content-Type": "application/json", "X-CSRFToken": token };
  const sending = body ? { method: "POST", body: JSON.stringify(body) } : {};
  try {
    const response = await fetch(url, { headers, keepalive, signal: AbortSignal.timeout(PATIENCE_MS), ...sending });
    // A proxy's own error page is not JSON, and counts as no answer.
    const data = response.status === 204 ? null : await response.json();
    if (response.ok) return { data };
    if (response.status === 401 || data.detail?.startsWith("CSRF")) return { problem: "signed-out" };
    if (response.status >= 500 || response.status === 429) return { problem: "offline" };
    const detail = data.detail ?? Object.values(data).flat().filter((part) => typeof part === "string").join(" ");
    return { problem: response.status === 409 ? "stale" : "refused", detail };
  } catch {
    return { problem: "offline" };
  }
}
