// Ties the keys, the buttons and the fields to the review.

import { $, make } from "./elements.js";
import { FIELDS, tell } from "./panel.js";
import * as player from "./player.js";
import { askWhoSaidIt, editSpeakers } from "./speakers.js";

const KEY_NAMES = { " ": "Space", Enter: "Enter", ArrowLeft: "←", ArrowRight: "→" };
const REPEATING = ["ArrowLeft", "ArrowRight", "q", "w", "o", "p"];
const NUDGE = 0.01, LARGE_NUDGE = 0.05;

function actionsOf(review) {
  const labelled = (place, form) => () => review.decide({ status: "accepted", label: review.store.choices[place], ...(form && { form }) });
  const nudge = (edge, sign) => (large) => review.nudge(edge, sign * (large ? LARGE_NUDGE : NUDGE));
  return {
    Enter: () => review.accept(),
    a: () => review.accept(),
    x: () => review.decide({ status: "rejected" }),
    f: labelled(0), u: labelled(0, "uh"), m: labelled(0, "um"),
    b: labelled(1), h: labelled(1, "mm-hm"), y: labelled(1, "yeah"),
    l: () => {
      const { choices } = review.store;
      review.edit({ label: choices[(choices.indexOf(review.current?.label) + 1) % choices.length] });
    },
    k: () => askWhoSaidIt(review),
    j: () => editSpeakers(review),
    d: () => review.store.lost && review.sendAndResume({ restore: true }),
    z: () => review.undo(),
    " ": () => review.replay(false),
    c: () => review.replay(true),
    Escape: () => player.stop(),
    ArrowLeft: () => review.step(-1),
    ArrowRight: () => review.step(1),
    q: nudge("start", -1), w: nudge("start", 1), o: nudge("end", -1), p: nudge("end", 1),
  };
}

// A key that types no Latin letter or digit counts as the one in its place on an English keyboard.
function keyOf({ key, code }) {
  if (key.length > 1 && key !== "Dead" && key !== "Process") return key;
  return (/^[a-z\d ]$/i.test(key) ? key : (code.match(/^(?:Key|Digit)(.)$/)?.[1] ?? key)).toLowerCase();
}

// What is typed goes to the token that was shown when the typing began. Esc takes it back.
function followField(field, review) {
  const input = $(field);
  let item;
  input.onfocus = () => (item = review.current);
  input.onchange = () => input.value.trim() !== item[field] && review.edit({ [field]: input.value.trim() }, item);
  input.onkeydown = (event) => {
    if (event.isComposing || !["Enter", "Escape"].includes(event.key)) return;
    if (event.key === "Escape") input.value = item[field] ?? "";
    input.blur();
  };
}

export function followKeys(review) {
  const actions = actionsOf(review);
  for (const [place, reason] of review.folder.reasons.entries()) {
    actions[place + 1] = () => review.decide({ status: "rejected", reason });
    $("reasons").appendChild(make("button", {}, reason)).dataset.key = place + 1;
  }
  for (const [key, field] of Object.entries(FIELDS)) {
    actions[key] = () => $(field).focus();
    followField(field, review);
  }

  function act(key, large) {
    // Undoing needs nothing on the screen, and must work while the next recording is being read.
    if (!review.store || (review.isBusy && key !== "z")) return;
    tell("");
    if (review.store.isStopped) review.refresh();
    else actions[key](large);
  }

  for (const button of document.querySelectorAll("button")) {
    const { key, setting } = button.dataset;
    if (setting) actions[key] = () => review.toggle(setting);
    button.prepend(make("kbd", {}, KEY_NAMES[key] ?? key.toUpperCase()));
    button.onclick = (event) => {
      if (event.detail) button.blur(); // after a click of the mouse, Enter must accept again
      act(key, event.shiftKey);
    };
  }

  addEventListener("keydown", (event) => {
    const key = keyOf(event), { target } = event;
    const isUndo = key === "z" && !event.shiftKey;
    const isShortcut = event.altKey || ((event.ctrlKey || event.metaKey) && !isUndo);
    const pressesButton = target.matches("button") && ["Enter", " "].includes(key) && !event.repeat;
    if (target.matches("input") || isShortcut || pressesButton) return;
    if ($("dialog").open) return [...$("dialog").children].find((child) => child.dataset.key === key)?.click();
    if (!Object.hasOwn(actions, key)) return;
    event.preventDefault();
    if (target.matches("select")) target.blur();
    if (!event.repeat || REPEATING.includes(key)) act(key, event.shiftKey); // a held key must not accept what nobody heard
  });
}
