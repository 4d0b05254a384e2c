// Plays part of an excerpt: one speaker in the middle, or all, a little apart.

const FADE = 0.005; // seconds
const FULL_SCALE = 32768;
const NEAR_EAR = 0.75; // the outermost speakers' share in the ear on their side
const context = new AudioContext({ latencyHint: "interactive" });
let playing = null;

export const needsGesture = () => context.state === "suspended";

export function stop() {
  if (playing) playing.source.stop();
  playing = null;
}

function earShares(place, count) {
  if (count === 1) return [1, 1];
  const left = NEAR_EAR - ((2 * NEAR_EAR - 1) * place) / (count - 1);
  return [left, 1 - left];
}

// Without a channel, all are heard.
export function play(excerpt, start, end, channel) {
  stop();
  context.resume();
  [start, end] = [Math.max(start, excerpt.start), Math.min(end, excerpt.end)];
  const [first, last] = [start, end].map((time) => Math.round((time - excerpt.start) * excerpt.rate));
  if (last <= first) return;
  const heard = channel === undefined ? excerpt.samples : [excerpt.samples[channel]];
  const buffer = context.createBuffer(2, last - first, excerpt.rate);
  const [left, right] = [buffer.getChannelData(0), buffer.getChannelData(1)];
  heard.forEach((samples, place) => {
    const [toLeft, toRight] = earShares(place, heard.length);
    for (let i = 0; i < left.length; i++) {
      const fade = Math.min(1, Math.min(i, left.length - i) / (FADE * excerpt.rate));
      const sample = (fade * samples[first + i]) / FULL_SCALE;
      left[i] += toLeft * sample;
      right[i] += toRight * sample;
    }
  });
  const source = new AudioBufferSourceNode(context, { buffer });
  source.connect(context.destination);
  source.start();
  playing = { source, start, end, began: context.currentTime };
  performance.mark("play");
}

export function playhead() {
  const time = playing && !needsGesture() ? playing.start + context.currentTime - playing.began : Infinity;
  return time < playing?.end ? time : null;
}
