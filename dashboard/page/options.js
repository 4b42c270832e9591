// Controls for the options of maps and spectra, from the program's own declaration of them.
import {address, bind} from "./address.js";
import {checkbox, choice, labelled, make} from "./dom.js";

export const capital = word => word.charAt(0).toUpperCase() + word.slice(1);

export function controlFor({flag, choices, number, whole, least, most, form, path}) {
  if (flag) return checkbox();
  if (choices) return choice(choices.split("|"));
  return make("input", number ? {type: "number", step: whole ? 1 : "any", min: least, max: most}
                              : {placeholder: path ? "file in the served directory" : form?.toLowerCase(),
                                 spellcheck: "false", autocapitalize: "off"});
}

/** The address holds each option under `prefix` and its name. Those in `prominent` are always shown,
 *  those in `elsewhere` have controls of the caller's, and the rest are folded away. `also` gives the
 *  changes that come with an option's. */
export function optionControls(declared, {directory, prefix = "", prominent, elsewhere = [], also = () => ({})}) {
  function field(name) {
    const control = bind(prefix + name, controlFor(declared[name]),
                         {usual: declared[name].initial, also: () => also(name)});
    const label = labelled(capital(name.replaceAll("_", " ")), control);
    label.title = declared[name].help;
    return label;
  }
  const names = Object.keys(declared), rest = names.filter(name => ![...prominent, ...elsewhere].includes(name));
  return {
    prominent: prominent.map(field),
    more: make("details.options", make("summary", "More options"),
      make("div.fields", rest.map(name => make("div", field(name), make("p.note", declared[name].help))))),
    given: () => Object.fromEntries(names.map(name => [name, address.get(prefix + name)]).filter(([, value]) => value)),
    /** As words of a command. */
    words: values =>
      Object.entries(values).filter(([name, value]) => declared[name] && value !== declared[name].initial)
      .map(([name, value]) => [name, declared[name].path && !value.startsWith("/") ? `${directory}/${value}` : value])
      .map(([name, value]) => `--${name.replaceAll("_", "-")}${declared[name].flag ? "" : `=${value}`}`),
  };
}
