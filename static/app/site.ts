// What the server says of the page: where the site is, and who is signed in.

const { root = "", user = "" } = document.documentElement.dataset;

export const username = user;
export const path = (rest: string): string => `${root}/${rest}`;
export const socketUrl = (rest: string): string => location.origin.replace(/^http/, "ws") + path(rest);

/** Several sites can share an origin, each at its own sub-path. */
export const storageName = (name: string): string => `shellboard${root}/${name}`;
