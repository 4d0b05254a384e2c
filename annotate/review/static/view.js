// Draws the excerpt and the overview.

import { isInFile, samePlace } from "./store.js";

const GUTTER = 40, AXIS = 18, STRIP = 22;
const LANE_SHARE = 0.27, ALL_LANES_SHARE = 0.72; // of the height, at the most
const PITCH_RANGE = [60, 500];

const shade = (name) => getComputedStyle(document.documentElement).getPropertyValue(`--${name}`);
export const colourOf = (kind) => shade(["speech", "filler", "feedback"].includes(kind) ? kind : "other");
export const clock = (time, digits = 1) => {
  const rounded = Number(time.toFixed(digits));
  return `${Math.floor(rounded / 60)}:${(rounded % 60).toFixed(digits).padStart(digits ? digits + 3 : 2, "0")}`;
};

function prepare(canvas) {
  const { clientWidth: width, clientHeight: height } = canvas;
  [canvas.width, canvas.height] = [width * devicePixelRatio, height * devicePixelRatio];
  const pen = canvas.getContext("2d");
  pen.scale(devicePixelRatio, devicePixelRatio);
  Object.assign(pen, { font: "12px system-ui, sans-serif", textBaseline: "middle" });
  return { pen, width, height };
}

function fill(pen, colour, alpha, ...box) {
  Object.assign(pen, { fillStyle: colour, globalAlpha: alpha });
  pen.fillRect(...box);
  pen.globalAlpha = 1;
}

function spectrogramImage(excerpt) {
  const frames = excerpt.pitch.length, bins = excerpt.spectrogram.length / frames;
  const image = new ImageData(frames, bins), canvas = new OffscreenCanvas(frames, bins);
  const ink = [1, 3, 5].map((at) => parseInt(shade("ink").slice(at, at + 2), 16));
  excerpt.spectrogram.forEach((value, index) => {
    const pixel = 4 * ((bins - 1 - (index % bins)) * frames + Math.floor(index / bins));
    for (let part = 0; part < 3; part++) image.data[pixel + part] = ink[part];
    image.data[pixel + 3] = (value * value) / 255;
  });
  canvas.getContext("2d").putImageData(image, 0, 0);
  return canvas;
}

export class View {
  constructor(canvas) {
    this.canvas = canvas;
  }

  x = (time) => GUTTER + ((time - this.excerpt.start) / (this.excerpt.end - this.excerpt.start)) * (this.width - GUTTER);
  time = (x) => this.excerpt.start + ((x - GUTTER) / (this.width - GUTTER)) * (this.excerpt.end - this.excerpt.start);
  speakerAt = (y) => [...this.lanes].find(([, { top, bottom }]) => y >= top && y < bottom)?.[0] ?? this.excerpt.speaker;

  draw(store, excerpt, items, current, stretch) {
    const { pen, width, height } = prepare(this.canvas);
    // Half of the speakers lie above the spectrogram, and half below it.
    const { speakers } = store, above = Math.ceil(speakers.length / 2), room = height - AXIS;
    const laneHeight = room * Math.min(LANE_SHARE, ALL_LANES_SHARE / speakers.length);
    const top = (place) => (place < above ? place * laneHeight : room - (speakers.length - place) * laneHeight);
    this.lanes = new Map(speakers.map((speaker, place) => [speaker, { top: top(place), bottom: top(place) + laneHeight }]));
    Object.assign(this, { pen, width, height, excerpt, strip: Math.min(STRIP, laneHeight * 0.6) });
    this.#axis();
    this.#spectrogram(above * laneHeight + 6, top(above) - 6);
    for (const speaker of speakers) this.#lane(speaker, store);
    pen.save();
    pen.clip(new Path2D(`M${GUTTER} 0H${width}V${height}H${GUTTER}z`));
    for (const item of items.filter((item) => item.end > excerpt.start && item.start < excerpt.end)) {
      this.#token(item, colourOf(store.classes.get(item.label)), current && samePlace(item, current));
    }
    if (stretch) {
      const { top, bottom } = this.lanes.get(stretch.speaker);
      fill(pen, shade("accent"), 0.25, this.x(stretch.start), top, this.x(stretch.end) - this.x(stretch.start), bottom - top);
    }
    pen.restore();
  }

  #axis() {
    const { pen, excerpt, height } = this, step = excerpt.end - excerpt.start > 7 ? 1 : 0.5;
    for (let time = Math.ceil(excerpt.start / step) * step; time < excerpt.end; time += step) {
      fill(pen, shade("line"), 0.6, this.x(time), 0, 1, height - AXIS + 4);
      pen.fillStyle = shade("faint");
      pen.fillText(clock(time), this.x(time) + 3, height - AXIS / 2 + 2);
    }
  }

  #spectrogram(top, bottom) {
    const { pen, excerpt, width } = this, [low, high] = PITCH_RANGE;
    if (excerpt.ink !== shade("ink")) Object.assign(excerpt, { ink: shade("ink"), image: spectrogramImage(excerpt) });
    pen.drawImage(excerpt.image, GUTTER, top, width - GUTTER, bottom - top);
    const y = (hertz) => bottom - (Math.log(hertz / low) / Math.log(high / low)) * (bottom - top);
    pen.fillStyle = shade("faint");
    pen.fillText(`${excerpt.topHertz / 1000} kHz`, 0, top + 7);
    Object.assign(pen, { fillStyle: shade("accent"), strokeStyle: shade("card") });
    for (const hertz of [100, 200, 300]) pen.fillText(hertz, 6, y(hertz));
    pen.beginPath();
    excerpt.pitch.forEach((hertz, frame) => {
      if (hertz) pen.roundRect(this.x(excerpt.start + frame / 100) - 2, y(hertz) - 2, 4, 4, 2);
    });
    pen.stroke();
    pen.fill();
  }

  #lane(speaker, store) {
    const { pen, excerpt, width, strip } = this, { top, bottom } = this.lanes.get(speaker);
    const samples = excerpt.samples[store.channels.get(speaker)];
    const middle = (top + strip + bottom) / 2, scale = (bottom - top - strip) / 32768, step = samples.length / (width - GUTTER);
    pen.fillStyle = shade(speaker === excerpt.speaker ? "wave" : "speech");
    for (let x = 0; x < width - GUTTER; x++) {
      let low = 0, high = 0;
      for (let i = Math.floor(x * step); i < Math.min((x + 1) * step, samples.length); i++) {
        if (samples[i] < low) low = samples[i];
        if (samples[i] > high) high = samples[i];
      }
      [low, high] = [Math.max(low, -16384), Math.min(high, 16384)];
      pen.fillRect(GUTTER + x, middle - high * scale, 1, Math.max((high - low) * scale, 1));
    }
    pen.fillText(speaker, 2, middle, GUTTER - 4);
    for (const [start, end, label] of store.talk.get(speaker)) {
      if (end < excerpt.start || start > excerpt.end) continue;
      const left = Math.max(this.x(start), GUTTER), room = this.x(end) - left;
      fill(pen, shade("speech"), 0.25, left, top, room - 1, strip);
      pen.fillStyle = shade("faint");
      if (pen.measureText(label).width < room - 8) pen.fillText(label, left + 5, top + strip / 2);
    }
  }

  #token(item, colour, isCurrent) {
    const { pen, strip } = this, { top, bottom } = this.lanes.get(item.speaker);
    const left = this.x(item.start), room = this.x(item.end) - left, inFile = isInFile(item);
    const [from, to] = isCurrent ? [0, this.height - AXIS] : [top, bottom];
    fill(pen, colour, isCurrent ? 0.13 : 0.08 * inFile, left, from, room, to - from);
    fill(pen, colour, inFile ? 1 : 0.3, left, top, room, strip);
    pen.fillStyle = inFile ? "#fff" : shade("ink");
    const sign = { accepted: "✓ ", rejected: "✕ " }[item.status] ?? "";
    pen.fillText(sign + (item.form || item.label), left + 4, top + strip / 2, Math.max(room - 8, 1));
    for (const x of isCurrent ? [left, left + room] : []) {
      fill(pen, colour, 1, x - 1, from, 2, to - from);
      fill(pen, colour, 1, x - 3, (top + bottom + strip) / 2 - 12, 6, 24);
    }
  }

  drawPlayhead(time) {
    fill(this.pen, shade("accent"), 1, this.x(time), 0, 1.5, this.height - AXIS);
  }
}

export function drawOverview(canvas, store, items, excerpt) {
  const { pen, width, height } = prepare(canvas), scale = width / store.duration, lane = height / store.speakers.length;
  const colours = new Map([...store.classes].map(([label, kind]) => [label, colourOf(kind)])), done = shade("line");
  // What is left of the green has been listened through.
  fill(pen, shade("good"), 0.25, 0, 0, width, height);
  for (const [start, end] of store.unheard) pen.clearRect(start * scale, 0, (end - start) * scale, height);
  for (const { speaker, start, end, label, status } of items) {
    pen.fillStyle = ["accepted", "rejected"].includes(status) ? done : colours.get(label);
    pen.fillRect(start * scale, (store.speakers.indexOf(speaker) + 0.2) * lane, Math.max((end - start) * scale, 1), 0.6 * lane);
  }
  fill(pen, shade("accent"), 0.22, excerpt.start * scale - 1, 0, (excerpt.end - excerpt.start) * scale + 3, height);
}
