// Puts the page together.

import { $ } from "./elements.js";
import { followKeys } from "./keys.js";
import { followMouse } from "./mouse.js";
import { drawText, tell } from "./panel.js";
import * as player from "./player.js";
import { Review } from "./review.js";
import { View, drawOverview } from "./view.js";

const view = new View($("view"));
const review = new Review({ draw, tell, wait, showWaiting, followPlayhead });
let redraw = () => {};
let frame = 0;

function draw(items, current) {
  const { store, excerpt, stretch } = review;
  (redraw = () => view.draw(store, excerpt, items, current, stretch))();
  drawOverview($("overview"), store, items, excerpt);
  drawText(review, current);
}

function showWaiting() {
  document.body.ariaBusy = review.isBusy || review.store.isWaiting;
}

function wait() {
  $("hint").textContent = "Reading the recording…";
}

function followPlayhead() {
  cancelAnimationFrame(frame);
  frame = requestAnimationFrame(() => {
    const time = player.playhead();
    redraw();
    if (time === null || !view.excerpt) return;
    view.drawPlayhead(time);
    followPlayhead();
  });
}

addEventListener("resize", () => review.draw());
matchMedia("(prefers-color-scheme: dark)").addEventListener("change", () => review.draw());
addEventListener("focus", () => review.refresh()); // the person may be back from Praat
addEventListener("pagehide", () => (document.activeElement.blur(), review.store?.flush()));
$("overview").onclick = ({ offsetX, target }) => review.isBusy || review.jump((offsetX / target.clientWidth) * review.store.duration);
$("recording").onchange = ({ target }) => (tell(""), target.blur(), review.open(target.selectedIndex));

await review.folder.refresh().catch((error) => tell(`${error.message}.`));
followKeys(review);
followMouse(view, review);
const problems = review.folder.recordings.filter(({ problem }) => problem);
if (problems.length) tell(`${problems[0].problem}. It is passed over${problems.length > 1 ? `, like ${problems.length - 1} more` : ""}.`);
// The address may be opened again long after the command chose where to begin.
const { first, recordings } = review.folder;
review.open(recordings[first].lost ? first : (review.folder.next(first) ?? first));
