// All the text on the page: the heading, the queue, the recordings and the progress.

import { $, make } from "./elements.js";
import * as player from "./player.js";
import { isOpen, samePlace } from "./store.js";
import { clock, colourOf } from "./view.js";

export const FIELDS = { e: "form", s: "subtype", n: "note" };
const ROW_HEIGHT = 30;

export function tell(text) {
  Object.assign($("message"), { textContent: text, hidden: !text });
}

function hint({ stretch, pageStart, settings, folder, store }, item) {
  if (stretch) return `K gives this talk of ${stretch.speaker} to someone else`;
  if (!item && pageStart === null) {
    const isOver = folder.next(0) === undefined && !store.items.some(({ status }) => status === "proposed");
    return store.isStopped ? "" : isOver ? folder.lastWord : "Enter goes on";
  }
  if (player.needsGesture()) return "Press Space to hear it";
  if (item) return "Drag a boundary, or drag out a missed token";
  return settings.listening ? "Drag out missed tokens. Enter says that all shown is right" : "Nothing to decide here. Enter goes on, and R listens through";
}

function describe(review, item) {
  const { store, excerpt, pageStart } = review, end = Math.min(excerpt.end, store.duration);
  const isConfirmed = pageStart !== null && !store.unheard.some(([from, to]) => from < end && to > excerpt.start);
  $("label").textContent = item ? [item.label, item.form].filter(Boolean).join(": ") : pageStart === null ? "" : "Listening";
  $("label").style.color = item ? colourOf(store.classes.get(item.label)) : "";
  const status = item ? item.reason || item.status : isConfirmed ? "confirmed" : "";
  Object.assign($("status"), { textContent: status, className: item?.status ?? "accepted" });
  const facts = item
    ? [`Speaker ${item.speaker}`, clock(item.start, 2), `${Math.round(1000 * (item.end - item.start))} ms`]
    : [`${clock(excerpt.start)} to ${clock(end)}`];
  if (item?.confidence) facts.push(`confidence ${item.confidence.toFixed(2)}`);
  $("facts").textContent = facts.join("  ·  ");
  $("hint").textContent = hint(review, item);
  for (const field of Object.values(FIELDS)) {
    if (document.activeElement !== $(field)) Object.assign($(field), { value: item?.[field] ?? "", disabled: !item });
  }
}

function listQueue(review, queue) {
  const rows = Math.floor($("queue").clientHeight / ROW_HEIGHT), isCurrent = (item) => review.current && samePlace(item, review.current);
  const place = queue.findIndex((item) => (review.current ? isCurrent(item) : item.end > review.excerpt.start));
  const top = Math.max(0, Math.min(place - 4, queue.length - rows));
  $("queue").replaceChildren(...queue.slice(top, top + rows).map((item) => {
    const label = make("span", {}, item.form || item.label);
    label.style.color = colourOf(review.store.classes.get(item.label));
    const cells = [item.speaker, clock(item.start, 0)].map((text) => make("span", {}, text));
    const properties = { className: `${item.status} ${isCurrent(item) ? "current" : ""}`, onclick: () => review.isBusy || review.show(item) };
    const sign = make("b", {}, { accepted: "✓", rejected: "✕" }[item.status] ?? "");
    return make("li", properties, sign, ...cells, label, make("span", {}, item.confidence?.toFixed(2) ?? ""));
  }));
}

// The open recording's figures are the page's own, since the folder's are fetched only between recordings.
function listRecordings({ folder, store, settings }, own) {
  const menu = $("recording"), totals = [0, 0];
  folder.recordings.forEach((recording, number) => {
    const isOwn = number === store.number, [decided, all] = isOwn ? own : folder.progress(recording);
    const isFinished = isOwn ? decided === all && !(settings.listening && store.unheard.length) : folder.isFinished(recording);
    const text = recording.problem ? `⚠ ${recording.name}` : isFinished ? `✓ ${recording.name}` : `${recording.name} (${decided} of ${all})`;
    const option = menu.options[number] ?? menu.appendChild(new Option());
    if (option.textContent !== text) Object.assign(option, { textContent: text, title: recording.problem ?? "" });
    totals[0] += decided;
    totals[1] += all;
  });
  menu.selectedIndex = store.number;
  Object.assign($("progress"), { max: totals[1] || 1, value: totals[0] });
  $("total").textContent = folder.recordings.length > 1 ? `(${totals[0]} of ${totals[1]} in all)` : "";
}

export function drawText(review, current) {
  const { store, queue } = review, decided = queue.filter((item) => !isOpen(item)).length;
  describe(review, current);
  listQueue(review, queue);
  listRecordings(review, [decided, queue.length]);
  $("count").textContent = `${decided} of ${queue.length}`;
  $("lost").hidden = !store.lost;
  $("lost-count").textContent = store.lost;
  $("saved").textContent = !store.isSaved ? "Saving…" : store.hasFailed ? "Not saved" : "Saved";
  $("subtypes").replaceChildren(...[...new Set(store.items.map((item) => item.subtype))].filter(Boolean).map((text) => new Option(text)));
  for (const button of document.querySelectorAll(".switch")) button.ariaPressed = review.settings[button.dataset.setting];
}
