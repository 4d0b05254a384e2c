// One recording's labels: what the server last confirmed, with the decisions that are still on their way laid over it.
// Nothing is edited in place, so a decision that fails leaves no trace.

import { Stopped, request, tab } from "./server.js";

const KEPT_EXCERPTS = 24;

export const isOpen = (item) => item.status === "proposed" || item.status === "near miss";
export const isInFile = (item) => item.status === "proposed" || item.status === "accepted";
export const overlap = (a, b) => Math.min(a.end, b.end) - Math.max(a.start, b.start);
export const samePlace = (a, b) => a.speaker === b.speaker && Math.abs(a.start - b.start) < 5e-4 && Math.abs(a.end - b.end) < 5e-4;

const bytes = (base64) => {
  const text = atob(base64), array = new Uint8Array(text.length);
  for (let i = 0; i < text.length; i++) array[i] = text.charCodeAt(i);
  return array;
};

// What the server is expected to make of a decision. `annotate.review.requests` lists the kinds.
function foresee(items, { speaker, was, changes, heard, give, to }) {
  const change = (applies, values) => items.map((item) => (applies(item) ? { ...item, ...values } : item));
  if (changes && !was) return [...items, { speaker, confidence: null, status: "accepted", ...changes }];
  if (changes) return change((item) => samePlace(item, { speaker, ...was }), changes);
  if (heard) return change((item) => item.status === "proposed" && item.start >= heard.start && item.end <= heard.end, { status: "accepted" });
  if (give) return change((item) => item.speaker === speaker && 2 * overlap(item, give) >= item.end - item.start, { speaker: to });
  return items;
}

export class Store {
  isWaiting = false; // for the server
  isStopped = false;
  hasFailed = false; // the last decision was not saved
  #confirmed;
  #sent = [];
  #waiting = [];
  #work = null;
  #excerpts = new Map();

  // `onAnswer` is called whenever the server has spoken, with the decision that it refused and why, if it did.
  constructor(number, onAnswer) {
    Object.assign(this, { number, onAnswer, url: `recordings/${number}` });
  }

  get isSaved() {
    return !this.#sent.length && !this.#waiting.length;
  }

  async load() {
    this.#confirm(await request(this.url));
    return this;
  }

  // Resolves when nothing is on its way.
  async settled() {
    await this.#work;
  }

  send(decision) {
    this.#waiting.push(decision);
    this.#derive();
    return this.refresh();
  }

  // Sends what is waiting, if anything, and takes in what other programs have saved.
  refresh() {
    return (this.#work ??= this.#exchange().finally(() => (this.#work = null)));
  }

  // For a tab that is closing.
  flush() {
    if (this.#waiting.length) request(this.url, { tab, decisions: this.#waiting.splice(0) }, true).catch(() => {});
  }

  // The tokens that the file has in a stretch, as the page shows them.
  shownIn(stretch) {
    const shown = this.items.filter((item) => isInFile(item) && overlap(item, stretch) > 0);
    return shown.map(({ speaker, start, end, label }) => ({ speaker, start, end, label }));
  }

  async #exchange() {
    do {
      const decisions = (this.#sent = this.#waiting.splice(0));
      let state = this.#confirmed, refused;
      this.isWaiting = true;
      try {
        state = await request(this.url, { tab, decisions }, decisions.length === 1 && "changes" in decisions[0]);
        refused = state.refused;
        this.isStopped = false;
      } catch (error) {
        refused = { position: 0, why: error.message };
        this.isStopped = error instanceof Stopped;
      }
      // Later decisions were made on a page that showed the refused one as done.
      const unsaved = refused ? [...decisions.slice(refused.position), ...this.#waiting.splice(0)] : [];
      if (decisions.length || unsaved.length) this.hasFailed = unsaved.length > 0;
      this.#sent = [];
      this.isWaiting = this.#waiting.length > 0;
      this.#confirm(state);
      this.onAnswer(refused && { unsaved, why: refused.why });
    } while (this.#waiting.length);
  }

  #confirm(state) {
    this.#confirmed = state;
    const { duration, choices, unheard, lost, speakers } = state;
    const bySpeaker = (field) => new Map(speakers.map((speaker) => [speaker.name, speaker[field]]));
    Object.assign(this, { duration, choices, unheard, lost, classes: new Map(state.classes) });
    Object.assign(this, { speakers: speakers.map(({ name }) => name), channels: bySpeaker("channel"), talk: bySpeaker("talk") });
    this.#derive();
  }

  #derive() {
    this.items = [...this.#sent, ...this.#waiting].reduce(foresee, this.#confirmed.items).toSorted((a, b) => a.start - b.start);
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
