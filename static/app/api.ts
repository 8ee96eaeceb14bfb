// Calling the REST API as the person who is signed in.

import { UserError } from "../ui/errors";
import { path } from "./site";

const PAGE_SIZE = 1000;

class ApiError extends UserError {
  /** Status 0 means no answer. */
  constructor(
    message: string,
    readonly status: number,
  ) {
    super(message);
  }
}

export const failedWith = (error: unknown, ...statuses: number[]): boolean =>
  error instanceof ApiError && statuses.includes(error.status);

/** The same call may well work in a moment. */
export const isPassing = (error: unknown): boolean => failedWith(error, 0, 429, 502, 503, 504);

export async function call<T = void>(method: string, route: string, body?: object): Promise<T> {
  const token = document.cookie.match(/(?:^|; )shellboard_csrf=([^;]*)/)?.[1] ?? "";
  const headers = { "Content-Type": "application/json", "X-CSRFToken": token };
  const response = await fetch(path(`api/v1/${route}`), { method, headers, body: body && JSON.stringify(body) }).catch(
    () => {
      throw new ApiError("The server does not answer. Check your connection, then try again.", 0);
    },
  );
  if (response.ok) return response.status === 204 ? (undefined as T) : response.json();
  const refusal = await response.json().catch(() => ({ detail: `The server answered ${response.status}. Try again.` }));
  const fields = Object.entries(refusal).map(([name, problem]) => `${name}: ${problem}`);
  throw new ApiError(refusal.detail ?? fields.join(" "), response.status);
}

/** Every page of a list. */
export async function all<T>(route: string, filters: string[][] = []): Promise<T[]> {
  const rows: T[] = [];
  for (;;) {
    const query = new URLSearchParams([...filters, ["limit", `${PAGE_SIZE}`], ["offset", `${rows.length}`]]);
    const page = await call<{ results: T[]; next: string | null }>("GET", `${route}?${query}`);
    rows.push(...page.results);
    if (!page.next || !page.results.length) return rows;
  }
}
