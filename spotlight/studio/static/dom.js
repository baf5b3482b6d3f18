export const byId = id => document.getElementById(id);
export const all = selector => [...document.querySelectorAll(selector)];
export const element = (tag, properties) => Object.assign(document.createElement(tag), properties);
export const percent = fraction => `${100 * fraction}%`;

/** Shows a blob or an address in an <img>, and lets go of the blob before it. */
export function showIn(image, source) {
  if (image.source === source) return;
  URL.revokeObjectURL(image.src);
  Object.assign(image, { source, src: source instanceof Blob ? URL.createObjectURL(source) : source });
}
