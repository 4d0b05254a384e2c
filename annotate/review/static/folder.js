// All the recordings: how far each has come, and which is next.

import { request } from "./server.js";

const count = (number, noun) => `${number} ${noun}${number === 1 ? "" : "s"}`;

export class Folder {
  // What counts as open depends on these settings of the review.
  constructor(settings) {
    this.settings = settings;
  }

  async refresh() {
    Object.assign(this, await request("recordings"));
  }

  #openKinds({ problem, proposed, nearMisses }) {
    return problem ? [] : [proposed, ...(this.settings.nearMisses ? [nearMisses] : [])];
  }

  // The numbers of tokens that are decided, and that there are.
  progress(recording) {
    const decided = recording.decided ?? 0;
    return [decided, this.#openKinds(recording).reduce((sum, kind) => sum + kind.count, decided)];
  }

  isFinished(recording) {
    const [decided, all] = this.progress(recording);
    return !recording.problem && decided === all && !(this.settings.listening && recording.unheard);
  }

  leastConfidence(recording) {
    return Math.min(...this.#openKinds(recording).map((kind) => kind.leastConfidence ?? Infinity));
  }

  // The number of the recording to go on with, or undefined. It may be the same one, and comes round to the first.
  next(number) {
    const numbers = [...this.recordings.keys()], doubt = (n) => this.leastConfidence(this.recordings[n]);
    const open = [...numbers.slice(number), ...numbers.slice(0, number)].filter((n) => {
      return !this.recordings[n].problem && !this.isFinished(this.recordings[n]);
    });
    const byConfidence = this.settings.leastConfidentFirst && !this.settings.listening;
    return byConfidence ? open.toSorted((a, b) => doubt(a) - doubt(b))[0] : open[0];
  }

  // What to say once there is no next recording.
  get lastWord() {
    const some = (holds) => this.recordings.filter(holds);
    const broken = some(({ problem }) => problem), unheard = some(({ unheard }) => unheard), lost = some(({ lost }) => lost);
    const names = (recordings) => recordings.slice(0, 3).map(({ name }) => name).join(", ");
    if (broken.length) return `${count(broken.length, "recording")} could not be opened (${names(broken)}). The others are decided and saved`;
    if (lost.length) return `An older copy undid decisions in ${names(lost)}. All else is decided and saved`;
    if (unheard.length) return `All tokens are decided and saved. R listens through ${count(unheard.length, "recording")} for missed ones`;
    return "All checked and saved. You can close this tab";
  }
}
