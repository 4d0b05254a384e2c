// Where the person is, and what each action does.

import { SHORTEST } from "./mouse.js";
import * as player from "./player.js";

const CONTEXT = 2.5; // seconds shown on each side of a token
const HEARD_CONTEXT = 1.5;
const PAGE = 10, PAGE_OVERLAP = 1.5; // when listening through
const PREFETCHED = 3;

export const isOpen = (item) => item.status === "proposed" || item.status === "near miss";

export class Review {
  settings = { leastConfidentFirst: false, nearMisses: false, inContext: false, listening: false };
  current = null;
  excerpt = null;
  #trail = [];
  #showing = 0;

  // `page` draws, shows messages and moves on to the next recording.
  constructor(page) {
    this.page = page;
  }

  open(store) {
    Object.assign(this, { store, current: null, excerpt: null });
    this.#trail = [];
    return this.#resume();
  }

  get visible() {
    return this.store.items.filter((item) => this.settings.nearMisses || item.status !== "near miss");
  }

  get queue() {
    const doubt = (a, b) => (a.confidence ?? 1) - (b.confidence ?? 1);
    return this.settings.leastConfidentFirst ? this.visible.sort(doubt) : this.visible;
  }

  #resume() {
    const heard = this.store.heard < this.store.duration ? this.store.heard : 0;
    if (this.settings.listening || !this.queue.length) return this.showPage(heard - PAGE_OVERLAP);
    return this.show(this.queue.find(isOpen) ?? this.queue[0]);
  }

  toggle(setting) {
    this.settings[setting] = !this.settings[setting];
    if (setting === "inContext") this.replay();
    else if (setting === "listening" || !this.settings.listening) this.#resume();
    this.draw();
  }

  #around({ speaker, start, end }) {
    const first = Math.max(0, Math.floor((start - CONTEXT) * 2) / 2);
    return { speaker, start: first, end: Math.max(Math.ceil((end + CONTEXT) * 2) / 2, first + 2 * CONTEXT) };
  }

  async #display(stretch, item) {
    const turn = ++this.#showing;
    this.current = item;
    this.loading = true;
    const excerpt = await this.store.excerpt(stretch).catch((error) => this.page.tell(`${error.message}.`));
    if (turn !== this.#showing || !excerpt) return;
    Object.assign(this, { excerpt, loading: false });
    this.replay();
    this.draw();
  }

  async show(item) {
    this.pageStart = null;
    await this.#display(this.#around(item), item);
    const queue = this.queue, following = queue.slice(queue.indexOf(item) + 1);
    const wanted = [...following.slice(0, 1), ...following.filter(isOpen).slice(0, PREFETCHED)];
    for (const next of wanted) this.#prefetch(this.#around(next));
  }

  // A failure is reported when the excerpt is really needed.
  #prefetch(stretch) {
    this.store.excerpt(stretch).catch(() => {});
  }

  #page(start) {
    return { speaker: this.store.speakers[0], start, end: start + PAGE };
  }

  async showPage(start) {
    this.pageStart = Math.max(0, Math.round(start * 100) / 100);
    await this.#display(this.#page(this.pageStart), null);
    this.#prefetch(this.#page(Math.round((this.pageStart + PAGE - PAGE_OVERLAP) * 100) / 100));
  }

  draw(sketch, replaced) {
    if (!this.excerpt || this.loading) return;
    const items = this.visible.filter((item) => item !== replaced);
    this.page.draw(sketch ? [...items, sketch] : items, sketch ?? this.current);
  }

  replay(inContext = this.settings.inContext) {
    const { current, excerpt } = this;
    if (!excerpt) return;
    if (!current) player.play(excerpt, excerpt.start, Math.min(excerpt.end, this.store.duration));
    else if (inContext) player.play(excerpt, current.start - HEARD_CONTEXT, current.end + HEARD_CONTEXT);
    else player.play(excerpt, current.start, current.end, this.store.channels.get(current.speaker));
    this.page.followPlayhead();
  }

  step(by) {
    if (this.pageStart !== null) {
      const start = this.pageStart + by * (PAGE - PAGE_OVERLAP);
      return start + PAGE_OVERLAP < this.store.duration ? this.showPage(start) : this.page.finish();
    }
    const next = this.queue[this.queue.indexOf(this.current) + by];
    if (next) this.show(next);
  }

  #advance() {
    if (this.pageStart !== null) {
      this.current = null;
      return this.draw();
    }
    const queue = this.queue, next = queue.slice(queue.indexOf(this.current) + 1).find(isOpen) ?? queue.find(isOpen);
    if (next) return this.show(next);
    this.draw();
    this.page.finish();
  }

  // Editing a near miss or a rejected token says that it is a token after all.
  edit(changes) {
    const item = this.current;
    if (!item || this.loading) return false;
    const revived = ["near miss", "rejected"].includes(item.status) && !("note" in changes && item.status === "rejected");
    this.#trail.push({ item: { ...item }, pageStart: this.pageStart });
    this.store.change(item, { ...(revived && { status: "accepted", reason: "" }), ...changes });
    this.draw();
    return true;
  }

  decide(changes) {
    if (this.edit({ reason: "", ...changes })) this.#advance();
  }

  accept() {
    if (this.current || this.loading) return this.decide({ status: "accepted" });
    this.#trail.push({ pageStart: this.pageStart });
    this.store.hear(this.excerpt.start, Math.min(this.excerpt.end, this.store.duration));
    this.step(1);
  }

  nudge(edge, seconds) {
    if (!this.current) return;
    const times = { ...this.current, [edge]: Math.round((this.current[edge] + seconds) * 1000) / 1000 };
    if (times.start >= 0 && times.end - times.start >= SHORTEST) this.place(this.current, times.start, times.end);
  }

  blankToken(speaker) {
    return { speaker, label: this.store.choices[0], status: "accepted", confidence: null, reason: "", form: "", subtype: "", note: "" };
  }

  // A boundary stops at the next token.
  place(item, start, end) {
    const middle = (item.start + item.end) / 2;
    for (const other of this.store.items) {
      if (other === item || other.speaker !== item.speaker || !["proposed", "accepted"].includes(other.status)) continue;
      if (other.start < middle) start = Math.max(start, other.end);
      else end = Math.min(end, other.start);
    }
    if (end - start < SHORTEST) return this.draw();
    this.current = item;
    this.edit({ start, end: Math.min(end, this.store.duration) });
    this.replay(false);
  }

  pick(speaker, time) {
    const item = this.visible.find((item) => item.speaker === speaker && item.start <= time && time <= item.end);
    if (item && this.pageStart === null) return this.show(item);
    if (this.pageStart !== null) this.#display({ ...this.#page(this.pageStart), speaker }, item ?? null);
    else player.play(this.excerpt, time, this.excerpt.end);
    this.page.followPlayhead();
  }

  jump(time) {
    const distance = (item) => Math.abs(item.start - time);
    if (this.pageStart !== null) return this.showPage(Math.min(time, this.store.duration) - PAGE / 2);
    this.show(this.visible.reduce((a, b) => (distance(a) <= distance(b) ? a : b)));
  }

  // Makes the decisions again that an older copy of the file undid.
  async restore() {
    if (!this.store.lost) return;
    this.#trail.push({ pageStart: this.pageStart });
    await this.store.restore();
    this.#resume();
  }

  async undo() {
    const last = this.#trail.pop();
    if (!last) return;
    await this.store.undo();
    const item = last.item && this.visible.find((i) => i.speaker === last.item.speaker && i.start < last.item.end && i.end > last.item.start);
    if (last.pageStart !== null) this.showPage(last.pageStart);
    else if (item) this.show(item);
    else this.#resume();
  }
}
