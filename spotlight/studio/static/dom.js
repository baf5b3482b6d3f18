export const byId = id => document.getElementById(id);
export const all = selector => [...document.querySelectorAll(selector)];
export const element = (tag, properties) => Object.assign(document.createElement(tag), properties);
