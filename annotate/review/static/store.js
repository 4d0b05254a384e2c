// One recording's labels. A decision shows at once and is sent in order; the server's answer then has the last word.

const tab = crypto.randomUUID();
const KEPT_EXCERPTS = 24;

export async function request(url, body) {
  const options = body && { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(body), keepalive: true };
  const response = await fetch(url, options).catch(() => {
    throw new Error("chmm review is no longer running; start it again to go on");
  });
  const answer = await response.json();
  if (!response.ok) throw new Error(answer.error);
  return answer;
}

const bytes = (base64) => {
  const text = atob(base64), array = new Uint8Array(text.length);
  for (let i = 0; i < text.length; i++) array[i] = text.charCodeAt(i);
  return array;
};
const sameItem = (a, b) => a.speaker === b.speaker && Math.abs(a.start - b.start) < 1e-3 && Math.abs(a.end - b.end) < 1e-3;

export class Store {
  items = [];
  spans = new Map(); // for each speaker
  #waiting = [];
  #sending = false;
  #excerpts = new Map();

  constructor(number, onChange, onError) {
    Object.assign(this, { number, onChange, onError, url: `recordings/${number}` });
  }

  get saved() {
    return !this.#sending && !this.#waiting.length;
  }

  async load() {
    const state = await request(this.url);
    Object.assign(this, { duration: state.duration, classes: new Map(Object.entries(state.classes)), choices: state.choices });
    this.channels = new Map(state.speakers.map(({ name, channel }) => [name, channel]));
    this.speakers = [...this.channels.keys()];
    this.#merge(state);
  }

  // Items that stay keep their identity, so that the page keeps its place.
  #merge({ revision, start, end, lanes, lost }) {
    const outside = (from, to) => to <= start || from >= end;
    const key = (item) => `${item.speaker} ${Math.round(item.start * 1000)}`;
    const old = new Map(this.items.filter((item) => !outside(item.start, item.end)).map((item) => [key(item), item]));
    const unsent = new Set(this.#waiting.map((decision) => decision.item));
    const stale = (fresh) => this.#waiting.some(({ speaker, was }) => was && sameItem({ ...was, speaker }, fresh));
    const items = this.items.filter((item) => outside(item.start, item.end) || unsent.has(item));
    for (const { speaker, ...lane } of lanes) {
      const kept = (this.spans.get(speaker) ?? []).filter(([from, to]) => outside(from, to));
      this.spans.set(speaker, kept.concat(lane.spans).sort((a, b) => a[0] - b[0]));
      for (const fresh of lane.items.map((item) => ({ ...item, speaker }))) {
        if (!stale(fresh)) items.push(Object.assign(old.get(key(fresh)) ?? {}, fresh));
      }
    }
    this.items = [...new Set(items)].sort((a, b) => a.start - b.start);
    this.heard = Math.min(...lanes.map((lane) => lane.heard));
    Object.assign(this, { revision, lost });
  }

  change(item, changes) {
    const was = this.items.includes(item) ? { ...item } : null;
    Object.assign(item, changes);
    if (!was) this.items = [...this.items, item].sort((a, b) => a.start - b.start);
    this.#send({ item, speaker: item.speaker, was, now: { ...item } });
  }

  hear(start, end) {
    this.#send({ heard: { start, end } });
  }

  restore() {
    return this.#send({ restore: true });
  }

  undo() {
    return this.#send({ undo: true });
  }

  #post() {
    const decisions = this.#waiting.splice(0).map(({ item, ...decision }) => decision);
    return request(this.url, { tab, revision: this.revision, decisions });
  }

  // For a tab that is closing: the request outlives it.
  flush() {
    if (this.#waiting.length) this.#post();
  }

  #send(decision) {
    this.#waiting.push(decision);
    if (!this.#sending) this.done = this.#drain();
    return this.done;
  }

  async #drain() {
    this.#sending = true;
    try {
      while (this.#waiting.length) this.#merge(await this.#post());
      this.failed = false;
    } catch (error) {
      this.#waiting.length = 0;
      this.failed = true;
      this.onError(`Not saved: ${error.message}.`);
      await this.load().catch(() => {});
    }
    this.#sending = false;
    this.onChange();
  }

  excerpt({ speaker, start, end }) {
    const url = `${this.url}/excerpt?channel=${this.channels.get(speaker)}&start=${start}&end=${end}`;
    const pending = this.#excerpts.get(url) ?? request(url).then((excerpt) => ({
      ...excerpt,
      samples: excerpt.samples.map((packed) => new Int16Array(bytes(packed).buffer)),
      spectrogram: bytes(excerpt.spectrogram),
    }));
    this.#excerpts.delete(url);
    this.#excerpts.set(url, pending);
    pending.catch(() => this.#excerpts.delete(url));
    if (this.#excerpts.size > KEPT_EXCERPTS) this.#excerpts.delete(this.#excerpts.keys().next().value);
    return pending.then((excerpt) => ({ ...excerpt, speaker })); // speakers may share a channel
  }
}
