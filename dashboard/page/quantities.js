// The list of what can be mapped, in groups, with a search. A name that is not listed can be typed.
import {fill, make} from "./dom.js";
import {elementsIn} from "./frames.js";
import {withUnits} from "./numbers.js";

const GROUPS = {di: "Departure from equilibrium", mean_charge: "Mean charge", "": "Gas",
                ionization_temperature: "Ionization temperature", ion_temperatures: "Ion temperature",
                ions: "Ion fractions"};
const BANDS = ["0.3-10", "0.5-2", "2-10", "6.4-7"];
const AMOUNTS = [["column", "Column density"], ["mass", "Surface density"], ["em", "Emission measure"]];

// A quantity is {group, name, about}.

/** Whatever reducers wrote can be mapped, column by column. */
function storedIn(datasets) {
  return datasets.filter(({name}) => !["tag", "position", "time"].includes(name))
    .flatMap(({name, columns, description, units}) => {
      const family = name.includes("/") ? name.split("/")[0] : "";
      return (columns ? Array.from({length: columns}, (_, c) => `${name}/${c}`) : [name])
        .map(each => ({group: GROUPS[family] ?? family, name: each, about: withUnits(description, units)}));
    });
}

function derivedFrom(stored, elements) {
  const amounts = AMOUNTS.flatMap(([name, about]) =>
    [[name, about], ...elements.map(element => [`${name}/${element}`, `${about} of ${element}`])]);
  const lines = elements.filter(element => element !== "H" && element !== "He").flatMap(element =>
    [[`line/${element}/Hea`, "He-like triplet"], [`line/${element}/Lya`, "H-like Lyman α"]]);
  const light = [...BANDS.map(band => [`band/${band}`, `Brightness at ${band} keV`]),
                 ["centroid/6.2-6.9", "Centroid of the Fe K lines"],
                 ["ew/6.2-6.9", "Equivalent width of the Fe K lines"], ...lines];
  const columns = stored.filter(({group}) => group === GROUPS.ions)
    .map(({name}) => [name.replace("ions", "column"), "Column density of the ion"]);
  return Object.entries({"Along the line of sight": amounts, "X-rays": elements.length > 0 ? light : [],
                         "Ion columns": columns})
    .flatMap(([group, entries]) => entries.map(([name, about]) => ({group, name, about})));
}

function quantitiesOf(datasets) {
  const stored = storedIn(datasets), all = [...stored, ...derivedFrom(stored, elementsIn(datasets))];
  const titles = new Set([...Object.values(GROUPS), ...all.map(({group}) => group)]);
  titles.delete(GROUPS.ions); // it is long, so it comes last
  return [...titles, GROUPS.ions].flatMap(title => all.filter(({group}) => group === title));
}

const spaced = text => ` ${text.toLowerCase().replace(/[/_]/g, " ")}`;

/** So "si" finds di/Si, and not density. */
const startsAWord = (typed, text) => spaced(text).includes(spaced(typed));

export function quantityPicker(onpick) {
  let all = [], value = "", active = -1;
  const list = make("div.listbox", {id: "quantities", role: "listbox", tabindex: -1, hidden: "",
                                    onmousedown: event => event.preventDefault()});
  const options = () => [...list.querySelectorAll("[role=option]")];
  function close() {
    list.hidden = true;
    input.ariaExpanded = "false";
    input.value = value;
  }
  function pick(name) {
    if (name) onpick(value = name);
    close();
    input.select();
  }
  function open(search) {
    const words = search.split(/\s+/);
    const found = all.filter(({group, name, about}) =>
      words.every(word => startsAWord(word, `${name} ${group} ${about}`)));
    fill(list, found.map(({group, name, about}, f) => [group !== found[f - 1]?.group && make("h4", group),
      make("div", {id: `quantity-${f}`, role: "option", "data-name": name, onclick: () => pick(name)}, name,
           make("span.note", about))]),
      found.length === 0 &&
        make("p.note", "Enter maps what you have typed, such as band/1-3 or column/O/8:column/O/7."));
    list.hidden = false;
    input.ariaExpanded = "true";
    // Words are a search, and what has a slash is a name.
    const exact = found.findIndex(({name}) => name.toLowerCase() === (search || value).toLowerCase());
    activate(exact >= 0 || !search || search.includes("/") ? exact : 0);
  }
  function activate(place) {
    active = place;
    options().forEach((option, o) => option.ariaSelected = o === active);
    input.setAttribute("aria-activedescendant", options()[active]?.id ?? "");
    options()[active]?.scrollIntoView({block: "nearest"});
  }
  const input = make("input", {
    name: "quantity", role: "combobox", "aria-controls": list.id, "aria-expanded": "false", autocomplete: "off",
    spellcheck: "false", autocapitalize: "off", placeholder: "search", onblur: close,
    onfocus: () => input.select(), onclick: () => list.hidden && open(""), oninput: () => open(input.value.trim()),
    onkeydown(event) {
      const step = {ArrowDown: 1, ArrowUp: -1}[event.key];
      if (step && list.hidden) open("");
      else if (step) activate(Math.min(Math.max(active + step, 0), options().length - 1));
      else if (event.key === "Enter" && !list.hidden) pick(options()[active]?.dataset.name ?? input.value.trim());
      else if (event.key === "Escape") close();
      else return;
      event.preventDefault();
    }});
  let listed;
  return {
    node: make("span.picker", make("label", "Quantity", input), list),
    update(datasets, shown) {
      if (listed !== (listed = datasets)) all = quantitiesOf(datasets);
      if (value !== (value = shown) && list.hidden) input.value = shown;
    },
  };
}
