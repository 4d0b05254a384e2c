// Ties the keys, the buttons and the text on the page to the review.

import { followMouse } from "./mouse.js";
import * as player from "./player.js";
import { Review, isOpen } from "./review.js";
import { Store, request } from "./store.js";
import { View, clock, colourOf, drawOverview } from "./view.js";

const KEY_NAMES = { " ": "Space", Enter: "Enter", ArrowLeft: "←", ArrowRight: "→" };
const FIELDS = { e: "form", s: "subtype", n: "note" };
const NUDGE = 0.01, LARGE_NUDGE = 0.05;
const ROW_HEIGHT = 30;

const $ = (id) => document.getElementById(id);
const make = (tag, properties, ...children) => {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
};
const view = new View($("view"));
const review = new Review({ draw, tell, finish, followPlayhead });
const { names, first, reasons } = await request("recordings");

function tell(text) {
  Object.assign($("message"), { textContent: text, hidden: !text });
}

function describe(item) {
  const { store, excerpt } = review;
  $("label").textContent = item?.label ?? "Listening";
  $("label").style.color = item ? colourOf(store.classes.get(item.label)) : "";
  Object.assign($("status"), { textContent: item ? item.reason || item.status : "", className: item?.status });
  const facts = item
    ? [`Speaker ${item.speaker}`, clock(item.start, 2), `${Math.round(1000 * (item.end - item.start))} ms`]
    : [`${clock(excerpt.start)} to ${clock(Math.min(excerpt.end, store.duration))}`];
  if (item?.confidence) facts.push(`confidence ${item.confidence.toFixed(2)}`);
  $("facts").textContent = facts.join("  ·  ");
  const hint = item ? "Drag a boundary, or drag out a missed token" : "Drag out missed tokens. Enter says that all shown is right";
  $("hint").textContent = player.needsGesture() ? "Press Space to hear it" : hint;
  for (const field of Object.values(FIELDS)) {
    if (document.activeElement !== $(field)) Object.assign($(field), { value: item?.[field] ?? "", disabled: !item });
  }
}

function listQueue(queue) {
  const rows = Math.floor($("queue").clientHeight / ROW_HEIGHT);
  const place = review.current ? queue.indexOf(review.current) : queue.findIndex((item) => item.end > review.excerpt.start);
  const top = Math.max(0, Math.min(place - 4, queue.length - rows));
  $("queue").replaceChildren(...queue.slice(top, top + rows).map((item) => {
    const label = make("span", {}, item.form || item.label);
    label.style.color = colourOf(review.store.classes.get(item.label));
    const cells = [item.speaker, clock(item.start, 0)].map((text) => make("span", {}, text));
    const properties = { className: `${item.status} ${item === review.current ? "current" : ""}`, onclick: () => review.show(item) };
    const sign = make("b", {}, { accepted: "✓", rejected: "✕" }[item.status] ?? "");
    return make("li", properties, sign, ...cells, label, make("span", {}, item.confidence?.toFixed(2) ?? ""));
  }));
}

let redraw = () => {};

function draw(items, current) {
  const { store, queue, excerpt } = review, done = queue.filter((item) => !isOpen(item)).length;
  (redraw = () => view.draw(store, excerpt, items, current))();
  drawOverview($("overview"), store, items, excerpt);
  describe(current);
  listQueue(queue);
  Object.assign($("progress"), { max: queue.length || 1, value: done });
  $("count").textContent = `${done} of ${queue.length}`;
  $("lost").hidden = !store.lost;
  $("lost-count").textContent = store.lost;
  $("saved").textContent = store.failed ? "Not saved" : store.saved ? "Saved" : "Saving…";
  $("subtypes").replaceChildren(...[...new Set(items.map((item) => item.subtype))].filter(Boolean).map((text) => new Option(text)));
  for (const button of document.querySelectorAll(".switch")) button.ariaPressed = review.settings[button.dataset.setting];
}

let frame = 0;

function followPlayhead() {
  cancelAnimationFrame(frame);
  frame = requestAnimationFrame(() => {
    const time = player.playhead();
    redraw();
    if (time === null) return;
    view.drawPlayhead(time);
    followPlayhead();
  });
}

async function open(number) {
  await review.store?.done;
  player.stop();
  review.loading = true;
  $("recording").value = number;
  $("hint").textContent = "Reading the recording…";
  const store = new Store(number, () => review.draw(), tell);
  await store.load().then(() => review.open(store), (error) => tell(`${error.message}.`));
}

async function finish() {
  await review.store.done;
  if (review.store.failed) return;
  if (review.store.number + 1 < names.length) return open(review.store.number + 1);
  $("hint").textContent = "All checked and saved. You can close this tab";
}

const accept = (changes) => review.decide({ status: "accepted", ...changes });
const labelled = (place, form) => () => accept({ label: review.store.choices[place], ...(form && { form }) });
const nudge = (edge, sign) => (large) => review.nudge(edge, sign * (large ? LARGE_NUDGE : NUDGE));
const actions = {
  Enter: () => review.accept(),
  a: () => review.accept(),
  x: () => review.decide({ status: "rejected" }),
  f: labelled(0), u: labelled(0, "uh"), m: labelled(0, "um"),
  b: labelled(1), h: labelled(1, "mm-hm"), y: labelled(1, "yeah"),
  l: () => {
    const { choices } = review.store;
    review.edit({ label: choices[(choices.indexOf(review.current?.label) + 1) % choices.length] });
  },
  d: () => review.restore(),
  z: () => review.undo(),
  " ": () => review.replay(false),
  c: () => review.replay(true),
  Escape: () => player.stop(),
  ArrowLeft: () => review.step(-1),
  ArrowRight: () => review.step(1),
  q: nudge("start", -1), w: nudge("start", 1), o: nudge("end", -1), p: nudge("end", 1),
};
const REPEATING = ["ArrowLeft", "ArrowRight", "q", "w", "o", "p"];

reasons.forEach((reason, place) => {
  actions[place + 1] = () => review.decide({ status: "rejected", reason });
  $("reasons").appendChild(make("button", {}, reason)).dataset.key = place + 1;
});
for (const [key, field] of Object.entries(FIELDS)) {
  actions[key] = () => $(field).focus();
  $(field).onchange = () => review.edit({ [field]: $(field).value.trim() });
  $(field).addEventListener("keydown", (event) => {
    if (["Enter", "Escape"].includes(event.key) && !event.isComposing) $(field).blur();
  });
}

function act(key, large) {
  if (!review.excerpt) return;
  tell("");
  actions[key](large);
}

for (const button of document.querySelectorAll("button")) {
  const { key, setting } = button.dataset;
  if (setting) actions[key] = () => review.toggle(setting);
  button.prepend(make("kbd", {}, KEY_NAMES[key] ?? key.toUpperCase()));
  button.onclick = (event) => (act(key, event.shiftKey), button.blur());
}

addEventListener("keydown", (event) => {
  const key = event.key.length === 1 ? event.key.toLowerCase() : event.key;
  const modified = event.altKey || ((event.ctrlKey || event.metaKey) && key !== "z");
  if (event.target.matches("input, select") || modified || !(key in actions)) return;
  event.preventDefault();
  if (!event.repeat || REPEATING.includes(key)) act(key, event.shiftKey); // a held key must not accept what nobody heard
});
addEventListener("resize", () => review.draw());
addEventListener("pagehide", () => (document.activeElement.blur(), review.store?.flush()));
$("overview").onclick = ({ offsetX, target }) => review.jump((offsetX / target.clientWidth) * review.store.duration);
$("recording").append(...names.map((name, number) => new Option(name, number)));
$("recording").onchange = ({ target }) => (target.blur(), open(Number(target.value)));
followMouse(view, review);
open(first);
