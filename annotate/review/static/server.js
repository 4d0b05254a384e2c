// Asks the server. Every failure becomes an error with a message for the person.

export const tab = crypto.randomUUID();

export class Stopped extends Error {
  constructor() {
    super("chmm review has stopped. Your earlier decisions are saved. Run it again, and open the address that it prints");
  }
}

// With `outlivesTab`, the request is sent even as the tab closes.
export async function request(url, body, outlivesTab = false) {
  const headers = { "Content-Type": "application/json" };
  const options = body && { method: "POST", headers, body: JSON.stringify(body), keepalive: outlivesTab };
  const response = await fetch(url, options).catch(() => null);
  // A server that was started again on the same port has another secret, and knows nothing of this page.
  if (!response || response.status === 404) throw new Stopped();
  const answer = await response.json().catch(() => ({ error: `the server failed (${response.status}); see its terminal` }));
  if (answer.error) throw new Error(answer.error);
  return answer;
}
