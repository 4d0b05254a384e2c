// Drags boundaries, draws new tokens and picks old ones. With Shift, it chooses a stretch of talk.

const GRIP = 7; // pixels
export const SHORTEST = 0.03;

const rounded = (time) => Math.round(time * 1000) / 1000;

export function followMouse(view, review) {
  let drag = null;
  const edgeAt = (x) => review.current && ["start", "end"].find((edge) => Math.abs(view.x(review.current[edge]) - x) <= GRIP);
  const timeAt = (x) => rounded(Math.min(Math.max(view.time(x), view.excerpt.start), view.excerpt.end, review.store.duration));

  view.canvas.addEventListener("pointerdown", ({ offsetX, offsetY, pointerId, button, shiftKey }) => {
    if (button || review.isBusy || review.store.isStopped) return;
    view.canvas.setPointerCapture(pointerId);
    const edge = !shiftKey && edgeAt(offsetX), item = edge ? review.current : null;
    const anchor = edge ? item[edge === "start" ? "end" : "start"] : timeAt(offsetX);
    drag = { item, anchor, from: offsetX, speaker: item?.speaker ?? view.speakerAt(offsetY), choosesTalk: shiftKey };
  });

  view.canvas.addEventListener("pointermove", ({ offsetX }) => {
    if (!view.excerpt) return;
    view.canvas.style.cursor = drag?.item || edgeAt(offsetX) ? "ew-resize" : "crosshair";
    if (!drag || (!drag.sketch && Math.abs(offsetX - drag.from) < 3)) return;
    const [start, end] = [drag.anchor, timeAt(offsetX)].sort((a, b) => a - b);
    drag.sketch = { ...(drag.item ?? review.blankToken(drag.speaker)), start, end };
    if (drag.choosesTalk) review.stretch = { speaker: drag.speaker, start, end };
    review.draw(drag.choosesTalk ? undefined : drag.sketch, drag.item);
  });

  view.canvas.addEventListener("pointerup", () => {
    if (!drag) return;
    const { item, sketch, anchor, speaker, choosesTalk } = drag;
    drag = null;
    if (review.isBusy) return;
    if (choosesTalk) review.choose(speaker, sketch?.start ?? anchor, sketch?.end);
    else if (sketch && sketch.end - sketch.start >= SHORTEST) review.place(item, sketch);
    else if (item || sketch) review.draw();
    else review.pick(speaker, anchor);
  });
}
