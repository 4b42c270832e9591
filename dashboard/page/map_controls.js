// The controls of the Map view.
import {address, bind, follow} from "./address.js";
import {checkbox, choice, labelled, make, offer} from "./dom.js";
import {optionControls} from "./options.js";
import {quantityPicker} from "./quantities.js";
import {elementOf} from "./tracer.js";

export const SCREEN_PIXELS = 600;

const SIGHTS = [
  ["", "own plane"], ...[..."xyz"].map(axis => [`slice=${axis}`, `slice across ${axis}`]),
  ...[..."xyz"].map(axis => [`project=${axis}`, `seen along ${axis}`]),
  ...[30, 45, 60].map(angle => [`project=${angle}`, `seen from ${angle}°`]), ["profile=yes", "radial profile"]];

// The options that lose their meaning when another one changes.
const NEW_SCALE = {range: "", scale: ""}, NEW_SIGHT = {project: "", slice: "", profile: "", region: ""};
const OUTDATED = {project: {slice: "", region: ""}, slice: {project: "", profile: "", weight: ""},
                  profile: {slice: "", region: ""}, centre: {region: ""}};

/** The options that give a map this colour scale. */
export const scaleOptions = ({range, logarithmic}) =>
  ({range: range.map(end => +end.toPrecision(6)).join(), scale: logarithmic ? "log" : "linear"});

function sightSelect() {
  const select = choice(SIGHTS, () => {
    const sight = Object.fromEntries(new URLSearchParams(select.value));
    address.set({...NEW_SIGHT, ...sight, ...!sight.project && !sight.profile && {weight: ""}});
  });
  select.name = "sight";
  return follow(select, () => {
    const given = ["slice", "project", "profile"].filter(address.get).map(key => [key, address.get(key)]);
    const value = String(new URLSearchParams(given));
    offer(select, SIGHTS.some(([known]) => known === value) ? SIGHTS : [...SIGHTS, [value, given.flat().join(" ")]]);
    return value;
  });
}

function holdBoxes(gallery) {
  const colours = checkbox(() =>
    address.set(colours.checked && gallery.scale ? scaleOptions(gallery.scale) : NEW_SCALE));
  const axes = checkbox(() => address.set({region: axes.checked ? gallery.regionText() : ""}));
  colours.name = "hold";
  return [labelled("Hold colours", follow(colours, () => Boolean(address.get("range")))),
          labelled("Hold axes", follow(axes, () => Boolean(address.get("region"))))];
}

/** They press the keys of the first map. */
function zoomButtons(gallery) {
  const press = key => () =>
    gallery.node.querySelector("[role=application]")?.dispatchEvent(new KeyboardEvent("keydown", {key}));
  return make("span.zoom", make("button", {"aria-label": "Zoom in", onclick: press("+")}, "+"),
              make("button", {"aria-label": "Zoom out", onclick: press("-")}, "−"),
              make("button", {onclick: () => address.set({region: ""})}, "Whole"));
}

/** Gives their `node`, the `options`, the `quantity` picker, and the label of the `comparison`. */
export function mapControls(page, gallery, slider) {
  const {help, initial} = page.options.map.pixels;
  const pixels = {...page.options.map.pixels, initial: "",
                  help: `${help} Usually ${SCREEN_PIXELS} here, and ${initial} in a file.`};
  const options = optionControls({...page.options.map, pixels}, {
    directory: page.directory, prominent: ["where", "scale", "range"], elsewhere: ["quantity"],
    also: name => OUTDATED[name]});
  const quantity = quantityPicker(name =>
    address.set({quantity: name, ...NEW_SCALE, ...elementOf(name) && {element: ""}}));
  const show = choice([["", "side by side"], ["difference", "minus the open run"]],
                      () => address.set({show: show.value, ...NEW_SCALE}));
  const comparison = labelled("Show", follow(show, () => address.get("show") === "difference" ? "difference" : ""));
  const tag = bind("tag", make("input", {size: 6, placeholder: "tag"}), {also: () => ({of: ""})});
  const node = make("div",
    make("div.controls", quantity.node, labelled("View", sightSelect()), comparison, options.prominent),
    options.more,
    make("div.controls", slider.node, holdBoxes(gallery), zoomButtons(gallery), labelled("Tracer", tag)));
  return {node, options, quantity, comparison};
}
