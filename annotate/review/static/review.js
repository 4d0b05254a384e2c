// Where the person is, and what each action does.
//
// `current` is a copy of the token as the person was shown it. Every decision sends it along, and it is looked up again
// whenever the server has spoken. With no current token, either a page is shown, or there is nothing left to decide.

import { Folder } from "./folder.js";
import { SHORTEST } from "./mouse.js";
import * as player from "./player.js";
import { request, tab } from "./server.js";
import { Store, isInFile, isOpen, overlap, samePlace } from "./store.js";

const CONTEXT = 2.5; // seconds shown on each side of a token
const HEARD_CONTEXT = 1.5;
const PAGE = 10, PAGE_OVERLAP = 1.5; // when listening through
const PREFETCHED = 3;
const UNIT_GAP = 0.2;

const confidence = (item) => item.confidence ?? 1;

export class Review {
  settings = { leastConfidentFirst: false, nearMisses: false, inContext: false, listening: false };
  folder = new Folder(this.settings);
  current = null;
  stretch = null; // of one speaker's talk, chosen with the mouse
  pageStart = null;
  excerpt = null;
  #isBusy = true;
  #move = 0; // counts moves, so that a slow one gives way to a later one
  #undoing = Promise.resolve();

  // `page` draws and shows messages.
  constructor(page) {
    this.page = page;
  }

  // The screen does not yet show what a key would act on.
  get isBusy() {
    return this.#isBusy;
  }

  set isBusy(value) {
    this.#isBusy = value;
    this.page.showWaiting();
  }

  get visible() {
    return this.store.items.filter((item) => this.settings.nearMisses || item.status !== "near miss");
  }

  get queue() {
    return this.settings.leastConfidentFirst ? this.visible.sort((a, b) => confidence(a) - confidence(b)) : this.visible;
  }

  // Moving between recordings

  // Runs the steps of a move that has to wait for the server. `isOver` says that another move has begun since.
  async #travel(steps) {
    const move = ++this.#move, isOver = () => move !== this.#move, wasBusy = this.isBusy;
    this.isBusy = true;
    try {
      await this.store?.settled();
      if (!isOver()) await steps(isOver);
    } catch (error) {
      this.page.tell(`${error.message}.`);
    }
    if (isOver()) return;
    if (wasBusy && this.current) return this.#returnTo(this.current); // its sound was still on the way
    this.isBusy = !this.excerpt;
    this.draw();
  }

  // The recording that was open stays so if the other cannot be read.
  async #switchTo(number, isOver) {
    if (number === this.store?.number) return true;
    player.stop();
    this.page.wait();
    const store = new Store(number, (refusal) => store === this.store && this.#answered(refusal));
    await store.load().finally(() => this.folder.refresh());
    if (!isOver()) Object.assign(this, { store, current: null, excerpt: null, pageStart: null });
    return !isOver();
  }

  open(number) {
    return this.#travel(async (isOver) => (await this.#switchTo(number, isOver)) && this.#resume());
  }

  // To whatever is still open, in any recording. One whose audio cannot be read is named and passed over.
  goOn() {
    return this.#travel(async (isOver) => {
      await this.folder.refresh();
      for (let number; !isOver() && (number = this.folder.next(this.store.number)) !== undefined; ) {
        try {
          return (await this.#switchTo(number, isOver)) && this.#resume();
        } catch (error) {
          if (!this.folder.recordings[number].problem) throw error;
          this.page.tell(`${error.message}. It is passed over.`);
        }
      }
      if (!isOver()) Object.assign(this, { current: null, pageStart: null });
    });
  }

  // However fast Z is pressed, each press undoes one step.
  undo() {
    const undoing = this.#undoing.then(() => this.store.settled()).then(() => request("undo", { tab }));
    this.#undoing = undoing.catch(() => {});
    return this.#travel(async (isOver) => {
      const { recording, place } = await undoing;
      if (isOver()) return this.store.refresh();
      this.#forget();
      await this.store.refresh();
      if (!(await this.#switchTo(recording, isOver))) return;
      if (place) this.#returnTo(place);
      else this.#resume();
    });
  }

  // Moving within a recording

  #forget() {
    Object.assign(this, { current: null, stretch: null });
  }

  #resume() {
    const [gap] = this.store.unheard, next = this.queue.find(isOpen);
    if (this.settings.listening) return this.showPage((gap?.[0] ?? next?.start ?? 0) - PAGE_OVERLAP);
    return next ? this.show(next) : this.showPage(0);
  }

  // The item that is now where this one was, or the nearest thing to it.
  #heir(place) {
    const theirs = this.store.items.filter((item) => item.speaker === place.speaker && overlap(item, place) > 0);
    return theirs.toSorted((a, b) => overlap(b, place) - overlap(a, place))[0];
  }

  #returnTo(place) {
    if (place.page) return this.showPage(place.page.start);
    const item = this.#heir(place);
    // A token that was deleted elsewhere must not be offered to a key that was meant for it.
    const isUsable = item && (item.status !== "rejected" || place.status === "rejected");
    if (this.pageStart !== null) return this.showPage(place.start - PAGE / 2, isUsable ? item : null);
    return isUsable ? this.show(item) : this.#advance(place);
  }

  #answered(refusal) {
    const { current } = this, [first] = refusal?.unsaved ?? [];
    const now = current && this.store.items.find((item) => samePlace(item, current));
    if (refusal) this.page.tell(first ? `Not saved: ${refusal.why}.` : `${refusal.why}.`);
    if (first?.heard) this.showPage(first.heard.start);
    else if (first?.speaker && !first.rename) this.#returnTo({ speaker: first.speaker, ...(first.was ?? first.changes ?? first.give) });
    else if (current && (now?.status !== current.status || now.label !== current.label)) {
      this.page.tell("The token that was shown has been changed elsewhere.");
      this.#returnTo(current);
    } else this.current = now;
    this.draw();
  }

  refresh() {
    this.store?.refresh();
    this.page.showWaiting();
  }

  toggle(setting) {
    this.settings[setting] = !this.settings[setting];
    if (setting === "inContext") this.replay();
    else if (setting === "leastConfidentFirst" && !this.settings.listening) this.goOn();
    else if (setting === "listening" || !this.settings.listening) this.#resume();
    this.draw();
  }

  #around({ speaker, start, end }) {
    const first = Math.max(0, Math.floor((start - CONTEXT) * 2) / 2);
    return { speaker, start: first, end: Math.max(Math.ceil((end + CONTEXT) * 2) / 2, first + 2 * CONTEXT) };
  }

  async #display(stretch, item) {
    const move = ++this.#move;
    Object.assign(this, { current: item, stretch: null, isBusy: true });
    const excerpt = await this.store.excerpt(stretch).catch((error) => this.page.tell(`${error.message}.`));
    if (move !== this.#move) return;
    if (!excerpt) this.#forget(); // nothing may be decided unheard
    Object.assign(this, { excerpt: excerpt ?? this.excerpt, pageStart: excerpt ? this.pageStart : null });
    this.isBusy = !this.excerpt;
    if (excerpt) this.replay();
    this.draw();
  }

  async show(item) {
    this.pageStart = null;
    await this.#display(this.#around(item), item);
    const queue = this.queue, following = queue.slice(queue.findIndex((other) => samePlace(other, item)) + 1);
    const wanted = [...following.slice(0, 1), ...following.filter(isOpen).slice(0, PREFETCHED)];
    for (const next of wanted) this.#prefetch(this.#around(next));
  }

  // A failure is reported when the excerpt is really needed.
  #prefetch(stretch) {
    this.store.excerpt(stretch).catch(() => {});
  }

  #page(start, speaker = this.store.speakers[0]) {
    return { speaker, start, end: start + PAGE };
  }

  async showPage(start, item = null) {
    const first = (this.pageStart = Math.max(0, Math.round(start * 100) / 100));
    await this.#display(this.#page(first, item?.speaker), item);
    this.#prefetch(this.#page(Math.round((first + PAGE - PAGE_OVERLAP) * 100) / 100));
  }

  step(by) {
    if (this.pageStart !== null) {
      const start = this.pageStart + by * (PAGE - PAGE_OVERLAP);
      return start + PAGE_OVERLAP < this.store.duration ? this.showPage(start) : this.goOn();
    }
    const { queue, current } = this;
    const next = current ? queue[queue.findIndex((item) => samePlace(item, current)) + by] : queue.at(by < 0 ? -1 : 0);
    if (next) this.show(next);
  }

  #advance(from) {
    if (this.pageStart !== null) {
      this.#forget();
      return this.draw();
    }
    const { queue, folder, store, settings } = this;
    const after = settings.leastConfidentFirst ? (item) => confidence(item) >= (from.confidence ?? 0) : (item) => item.start >= from.start;
    const next = queue.find((item) => isOpen(item) && after(item)) ?? queue.find(isOpen);
    const isMoreDoubtful = (other, number) => number !== store.number && folder.leastConfidence(other) < confidence(next);
    if (next && !(settings.leastConfidentFirst && folder.recordings.some(isMoreDoubtful))) return this.show(next);
    this.#forget();
    return this.goOn();
  }

  pick(speaker, time) {
    const item = this.visible.find((item) => item.speaker === speaker && item.start <= time && time <= item.end);
    if (this.pageStart !== null) return this.#display(this.#page(this.pageStart, speaker), item ?? null);
    if (item) return this.show(item);
    player.play(this.excerpt, time, this.excerpt.end);
    this.page.followPlayhead();
  }

  jump(time) {
    const distance = (item) => Math.abs(item.start - time);
    if (this.pageStart !== null || !this.visible.length) return this.showPage(Math.min(time, this.store.duration) - PAGE / 2);
    this.show(this.visible.reduce((a, b) => (distance(a) <= distance(b) ? a : b)));
  }

  // Showing and playing

  draw(sketch, replaced) {
    this.page.showWaiting();
    if (this.isBusy) return;
    const items = this.visible.filter((item) => !replaced || !samePlace(item, replaced));
    this.page.draw(sketch ? [...items, sketch] : items, sketch ?? this.current);
  }

  replay(inContext = this.settings.inContext) {
    const { excerpt } = this, chosen = this.stretch ?? this.current;
    if (!chosen) player.play(excerpt, excerpt.start, Math.min(excerpt.end, this.store.duration));
    else if (inContext) player.play(excerpt, chosen.start - HEARD_CONTEXT, chosen.end + HEARD_CONTEXT);
    else player.play(excerpt, chosen.start, chosen.end, this.store.channels.get(chosen.speaker));
    this.page.followPlayhead();
  }

  // Deciding

  // A change without a `status` is no verdict.
  edit(changes, item = this.current) {
    if (!item) return;
    const { speaker, start, end, label, status } = item;
    if (this.current && samePlace(item, this.current)) this.current = { ...item, ...changes };
    this.stretch = null;
    this.store.send({ speaker, was: { start, end, label, status }, changes });
    this.draw();
  }

  decide(changes) {
    const { current } = this;
    if (!current) return;
    this.edit({ reason: "", ...changes });
    this.#advance(current);
  }

  accept() {
    if (this.current) return this.decide({ status: "accepted" });
    if (!this.settings.listening || this.pageStart === null) return this.goOn();
    const heard = { start: this.excerpt.start, end: Math.min(this.excerpt.end, this.store.duration) };
    this.store.send({ heard, shown: this.store.shownIn(heard) });
    this.step(1);
  }

  nudge(edge, seconds) {
    if (!this.current) return;
    const times = { ...this.current, [edge]: Math.round((this.current[edge] + seconds) * 1000) / 1000 };
    if (times.start >= 0 && times.end - times.start >= SHORTEST) this.place(this.current, times);
  }

  blankToken(speaker) {
    return { speaker, label: this.store.choices[0], status: "accepted", confidence: null, reason: "", form: "", subtype: "", note: "" };
  }

  // Moves `item` to the place of `sketch`, or with no item adds that as a token. A boundary stops at the next token.
  place(item, sketch) {
    const old = item ?? sketch, middle = (old.start + old.end) / 2;
    let start = sketch.start, end = Math.min(sketch.end, this.store.duration);
    for (const other of this.store.items) {
      if (other.speaker !== old.speaker || !isInFile(other) || (item && samePlace(other, item))) continue;
      if (other.start < middle) start = Math.max(start, other.end);
      else end = Math.min(end, other.start);
    }
    if (end - start < SHORTEST) return this.draw();
    if (item) this.edit({ start, end }, item);
    else {
      Object.assign(this, { current: { ...sketch, start, end }, stretch: null });
      this.store.send({ speaker: sketch.speaker, was: null, changes: { start, end, label: sketch.label } });
      this.draw();
    }
    this.replay(false);
  }

  // Without an `end`, it is the whole inter-pausal unit at that time.
  choose(speaker, start, end) {
    const tokens = this.store.items.filter((item) => item.speaker === speaker && isInFile(item));
    const spans = [...this.store.talk.get(speaker), ...tokens.map((token) => [token.start, token.end])].sort((a, b) => a[0] - b[0]);
    const units = [];
    for (const [from, to] of spans) {
      if (units.length && from - units.at(-1).end < UNIT_GAP) units.at(-1).end = to;
      else units.push({ speaker, start: from, end: to });
    }
    this.stretch = end ? { speaker, start, end } : units.find((unit) => unit.start <= start && start <= unit.end);
    if (this.stretch) this.replay(false);
    this.draw();
  }

  // Gives the chosen stretch, or else the current token, to another speaker.
  give(to) {
    const { current } = this, { speaker, start, end } = this.stretch ?? current, give = { start, end };
    this.store.send({ speaker, give, to, shown: this.store.shownIn(give) });
    const isGiven = current?.speaker === speaker && 2 * overlap(current, give) >= current.end - current.start;
    if (isGiven && this.pageStart === null) return this.show({ ...current, speaker: to });
    Object.assign(this, { current: isGiven ? null : current, stretch: null });
    this.draw();
  }

  // For a decision whose outcome the page cannot foresee: renaming, merging, adding a speaker, and restoring.
  sendAndResume(decision) {
    return this.#travel(async (isOver) => {
      this.#forget();
      await this.store.send(decision);
      if (!isOver()) this.pageStart === null || "restore" in decision ? this.#resume() : this.showPage(this.pageStart);
    });
  }
}
