// The URL's fragment holds the whole view. Controls write to it, and views draw what it says.

const SAME_GESTURE_MS = 1500;

const fragment = () => new URLSearchParams(location.hash.slice(1));
let lastGesture = {};

export const address = {
  /** The empty string if the key is absent. */
  get: key => fragment().get(key) ?? "",
  all: key => fragment().getAll(key),

  /** This URL with some keys changed. A list repeats its key, and an empty value removes it. */
  with(changes) {
    const next = fragment();
    for (const [key, value] of Object.entries(changes)) {
      next.delete(key);
      for (const each of [value].flat()) if (each != null && each !== "") next.append(key, each);
    }
    return `#${next}`;
  },

  /** The steps of one `gesture`, such as a drag, make one entry in the browser's history. */
  set(changes, gesture) {
    const url = address.with(changes), now = performance.now();
    if (url === location.hash) return;
    const goesOn = gesture && gesture === lastGesture.gesture && now < lastGesture.at + SAME_GESTURE_MS;
    lastGesture = {gesture, at: now};
    history[goesOn ? "replaceState" : "pushState"](null, "", url);
    dispatchEvent(new Event("hashchange"));
  },
};

/** Let a control show part of the address. What is being typed stays until that part changes. */
export function follow(control, read) {
  const member = control.type === "checkbox" ? "checked" : "value";
  let last;
  control.dataset.follows = "";
  control.follow = () => {
    const now = read();
    if (now !== last) control[member] = last = now;
  };
  control.follow();
  return control;
}

/** Tie a control to one key. `usual` is what it shows without the key, and `also` gives the changes
 *  that come with a new value. */
export function bind(key, control, {usual = "", also = () => ({})} = {}) {
  const box = control.type === "checkbox";
  control.name = key;
  control.addEventListener("change", () => {
    const value = box ? (control.checked ? "yes" : "no") : control.value.trim();
    address.set({...also(value), [key]: value === (box ? usual || "no" : usual) ? "" : value});
  });
  return follow(control, () => box ? (address.get(key) || usual) === "yes" : address.get(key) || usual);
}

export function updateControls() {
  for (const control of document.querySelectorAll("[data-follows]")) control.follow();
}
