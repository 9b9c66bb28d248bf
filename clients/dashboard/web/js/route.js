// The address bar holds the view and its search, filters and open branches, so that Reload, Back
// and a copied link all return to the same screen.

export function route() {
  const [, path = "vault", query] = location.hash.match(/^#\/(\w+)\??(.*)/) ?? [];
  return { path, query: new URLSearchParams(query) };
}

/** @param {string} name */
export function param(name) {
  return route().query.get(name) ?? "";
}

/**
 * @param {string} path
 * @param {Record<string, string>} query blanks are left out
 */
export function href(path, query = {}) {
  const text = String(new URLSearchParams(Object.entries(query).filter(([, value]) => value)));
  return `#/${path}${text && `?${text}`}`;
}

/** @param {Record<string, string>} changes */
export function setParams(changes) {
  const { path, query } = route();
  history.replaceState(null, "", href(path, { ...Object.fromEntries(query), ...changes }));
}
