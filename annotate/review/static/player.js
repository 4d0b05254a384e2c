// Plays part of an excerpt: one speaker in the middle, or both, a little apart.

const FADE = 0.005;
const context = new AudioContext({ latencyHint: "interactive" });
let playing = null;

export const needsGesture = () => context.state === "suspended";

export function stop() {
  if (playing) playing.source.stop();
  playing = null;
}

export function play(excerpt, start, end, speaker) {
  stop();
  context.resume();
  [start, end] = [Math.max(start, excerpt.start), Math.min(end, excerpt.end)];
  const [first, last] = [start, end].map((time) => Math.round((time - excerpt.start) * excerpt.rate));
  if (last <= first) return;
  const [a, b = a] = excerpt.samples;
  const buffer = context.createBuffer(2, last - first, excerpt.rate);
  const shares = { A: [1, 1], B: [0, 0] }[speaker] ?? [0.75, 0.25];
  shares.forEach((share, ear) => {
    const out = buffer.getChannelData(ear);
    for (let i = 0; i < out.length; i++) {
      const fade = Math.min(1, Math.min(i, out.length - i) / (FADE * excerpt.rate));
      out[i] = (fade * (share * a[first + i] + (1 - share) * b[first + i])) / 32768;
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
