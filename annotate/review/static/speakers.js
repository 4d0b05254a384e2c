// The two dialogs about who speaks: to whom something is given, and what the speakers are called.

import { $, make } from "./elements.js";

function show(title, ...rows) {
  $("dialog").replaceChildren(make("h1", {}, title), ...rows);
  $("dialog").showModal();
}

const closing = (act) => () => {
  $("dialog").close();
  act();
};

// With only one other speaker there is nothing to ask.
export function askWhoSaidIt(review) {
  const giver = (review.stretch ?? review.current)?.speaker, others = review.store.speakers.filter((name) => name !== giver);
  if (giver === undefined) return;
  if (!others.length) return editSpeakers(review);
  if (others.length === 1) return review.give(others[0]);
  const buttons = others.map((name, place) => {
    const button = make("button", { onclick: closing(() => review.give(name)) }, name);
    if (place < 9) button.prepend(make("kbd", {}, (button.dataset.key = place + 1)));
    return button;
  });
  show("Who said this?", ...buttons);
}

function row(name, button, decide) {
  const input = make("input", { value: name, required: true, ariaLabel: name ? `The name of ${name}` : "A new speaker's name" });
  const form = make("form", {}, input, make("button", {}, button));
  form.onsubmit = (event) => {
    event.preventDefault();
    closing(() => input.value.trim() !== name && decide(input.value))();
  };
  return form;
}

export function editSpeakers(review) {
  const renaming = review.store.speakers.map((speaker) => row(speaker, "Rename", (rename) => review.sendAndResume({ speaker, rename })));
  const advice = make("p", {}, "To merge two voices, give one the other's name. Z undoes it.");
  show("Speakers", ...renaming, row("", "Add", (add) => review.sendAndResume({ add })), advice);
}
