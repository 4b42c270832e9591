// Which frame of each run is shown, and the slider that chooses it.
import {address} from "./address.js";
import {make, note} from "./dom.js";
import {duration} from "./numbers.js";

const PLAY_MS = 200;

/** Those that can be read, in order. The final state stands for a frame of the same time. */
export function soundFrames(run) {
  const sound = run.frames.filter(frame => frame.time != null).sort((a, b) => a.time - b.time);
  return sound.filter((frame, f) => frame.time !== sound[f + 1]?.time);
}

export const nearest = (frames, time) => frames.reduce((best, frame) =>
  Math.abs(frame.time - time) < Math.abs(best.time - time) ? frame : best, frames[0]);

/** The share by which the times of two runs may differ if they are subtracted. Runs of one input have
 *  the same snapshots, and must agree. Two simulations seldom write at the very same time. */
export const tolerance = (one, other) => one.inputs && one.inputs === other.inputs ? 0 : 0.01;

function frameAtSameTime(open, other, time, frames = soundFrames(other)) {
  const frame = nearest(frames, time);
  return frame && Math.abs(frame.time - time) <= tolerance(open, other) * Math.abs(time) ? frame : null;
}

export function whyNoFrames(run) {
  if (run.kind !== "result")
    return `${run.id} is a simulation, and has no frames. The results of iontrace run and iontrace listen have them.`;
  if (run.frames.length > 0) return `The frames of ${run.id} are damaged.`;
  return run.alive ? `${run.id} has no frames yet. Ask for one under Steer.` : `${run.id} has left no frames.`;
}

/** The frame of a ticked run that goes with a time of the open run. Throws if there is none. */
export function partnerFrame(open, other, time, sameTime) {
  const frames = soundFrames(other);
  if (frames.length === 0) throw new Error(other.trouble ?? whyNoFrames(other));
  if (sameTime && !frameAtSameTime(open, other, time))
    throw new Error(`${other.id} has no frame at ${duration(time)}. Its nearest is at ${
      duration(nearest(frames, time).time)}, so the difference would be one of age.`);
  return nearest(frames, time);
}

/** The arguments that name frames, from [run, frame] pairs. */
export const naming = (...pairs) => ({
  run: pairs.map(([run]) => run.id), frame: pairs.map(([, frame]) => frame.name),
  stamp: pairs.map(([, frame]) => frame.stamp)});

/** What a picture of these runs at the open run's frame rests on. */
export const versionsOf = (runs, frame) =>
  runs.map((run, r) => [run.id, run.trouble, run.alive, r === 0 ? frame : run.stamp]);

/** All frames of a run have the same datasets. */
export async function datasetsOf(ask, run) {
  return (await ask("frame", naming([run, soundFrames(run).at(run.alive ? 0 : -1)]))).datasets;
}

export const elementsIn = datasets =>
  datasets.filter(({name}) => name.startsWith("ions/")).map(({name}) => name.slice("ions/".length));

export const emptyView = run => note(whyNoFrames(run));

/** At its right end the slider follows new frames. Playing waits until `area` has been drawn. */
export function timeSlider(area) {
  let frames = [], playing = null;
  const go = place => address.set({time: place < frames.length - 1 ? frames[place].time : ""}, "time");
  const input = make("input",
                     {type: "range", min: 0, name: "time", "aria-label": "Time", oninput: () => go(+input.value)});
  const output = make("output");
  function setPlaying(wanted) {
    clearInterval(playing);
    playing = wanted ? setInterval(advance, PLAY_MS) : null;
    play.textContent = wanted ? "Pause" : "Play";
  }
  function advance() {
    if (!input.isConnected || input.value === input.max) setPlaying(false);
    else if (area.ariaBusy !== "true") go(+input.value + 1);
  }
  const play = make("button", {name: "play", onclick() {
    if (!playing && input.value === input.max) go(0);
    setPlaying(!playing);
  }}, "Play");

  return {
    node: make("span.time", play, input, output),
    /** Gives the open run's frame. With `sameTime`, it offers only the times that the others share. */
    update([open, ...others], sameTime) {
      frames = soundFrames(open);
      for (const other of sameTime ? others : []) {
        const own = soundFrames(other), shared = frames.filter(({time}) => frameAtSameTime(open, other, time, own));
        if (shared.length > 0) frames = shared;
      }
      const frame = address.get("time") ? nearest(frames, +address.get("time")) : frames.at(-1);
      input.max = Math.max(frames.length - 1, 0);
      input.value = frames.indexOf(frame);
      input.disabled = play.disabled = frames.length < 2;
      input.ariaValueText = output.value =
        frame ? `${duration(frame.time)} (${+input.value + 1} of ${frames.length})` : "no frames";
      return frame;
    },
  };
}
