// Line icons on a grid of 16.

const PATHS = {
  overview: "M2.5 13.5v-5M6.2 13.5v-11M9.8 13.5v-7M13.5 13.5v-3",
  table: "M2.5 3h11v10h-11zM2.5 6.5h11M6.5 6.5v6.5",
  key: "M2 10.5a3 3 0 1 0 6 0a3 3 0 1 0-6 0M7.3 8.3l5.7-5.7M11 4.7l2 2",
  queue: "M2.5 4h11M2.5 8h11M2.5 12h6M11.5 10.5l2 1.5l-2 1.5",
  clock: "M2 8a6 6 0 1 0 12 0a6 6 0 1 0-12 0M8 4.8v3.4l2.2 1.3",
  search: "M2.5 7a4.5 4.5 0 1 0 9 0a4.5 4.5 0 1 0-9 0M10.4 10.4l3.3 3.3",
  sliders: "M2.5 5h11M2.5 11h11M6 3v4M10 9v4",
  filter: "M2.5 4h11M4.5 8h7M6.5 12h3",
  columns: "M2.5 3h11v10h-11zM6.2 3v10M9.8 3v10",
  download: "M8 2.5v8M5 7.5l3 3l3-3M3 13.5h10",
  plus: "M8 3v10M3 8h10",
  close: "M4 4l8 8M12 4l-8 8",
  menu: "M2.5 4h11M2.5 8h11M2.5 12h11",
  lock: "M3.5 7h9v6.5h-9zM5.5 7v-2a2.5 2.5 0 0 1 5 0v2",
  check: "M3 8.5l3.3 3.3l6.7-7.6",
  info: "M2 8a6 6 0 1 0 12 0a6 6 0 1 0-12 0M8 7.5v3.3M8 5.2v.1",
  alert: "M8 2.3l6.3 11h-12.6zM8 6.5v3M8 11.4v.1",
  theme: "M13.5 9.5a5.8 5.8 0 1 1-7-7a4.8 4.8 0 0 0 7 7z",
  box: "M2 9l2-5.5h8l2 5.5v4h-12zM2 9h3.5l1 1.5h3l1-1.5h3.5",
};

/** @typedef {keyof typeof PATHS} Icon */

/** @param {Icon} name */
export function icon(name) {
  const space = "http://www.w3.org/2000/svg";
  const svg = document.createElementNS(space, "svg");
  svg.setAttribute("viewBox", "0 0 16 16");
  svg.setAttribute("aria-hidden", "true");
  svg.appendChild(document.createElementNS(space, "path")).setAttribute("d", PATHS[name]);
  return svg;
}
