// The switch that asks this browser's push service to say when a person is needed.

import { fromBase64 } from "../protocol/encoding";
import { report, UserError } from "../ui/errors";
import { needVault } from "../vault/unlock";
import { call } from "./api";
import { path, username } from "./site";

const settings = () => call<{ key: string; endpoints: string[] }>("GET", "push/");

async function manager(): Promise<PushManager> {
  if (!("PushManager" in window)) {
    throw new UserError("This browser has no push. On an iPhone, first add Shellboard to the Home Screen.");
  }
  await navigator.serviceWorker.register(path("worker.js"));
  return (await navigator.serviceWorker.ready).pushManager;
}

async function isPushOn(): Promise<boolean> {
  const subscription = await (await navigator.serviceWorker?.getRegistration())?.pushManager?.getSubscription();
  return Boolean(subscription && (await settings()).endpoints.includes(subscription.endpoint));
}

async function setPush(on: boolean): Promise<void> {
  const permission = on && "Notification" in window && (await Notification.requestPermission()); // needs the click
  const pushes = await manager();
  const before = await pushes.getSubscription();
  if (before) await call("DELETE", `push/?${new URLSearchParams({ endpoint: before.endpoint })}`);
  await before?.unsubscribe();
  if (!on) return;
  if (permission !== "granted") throw new UserError("Notifications are blocked. Allow them in this site's settings.");
  const statement = await (await needVault()).sign("push", { user: username });
  const applicationServerKey = fromBase64((await settings()).key);
  const subscription = await pushes.subscribe({ userVisibleOnly: true, applicationServerKey }).catch(() => {
    throw new UserError("This browser's push service did not answer. Check that it is turned on, and try again.");
  });
  const { endpoint, keys } = subscription.toJSON();
  await call("PUT", "push/", { endpoint, statement, ...keys });
}

export function wirePushSwitch(button: HTMLElement): void {
  const show = async () => {
    button.ariaPressed = String(await isPushOn());
  };
  button.addEventListener("click", () =>
    setPush(button.ariaPressed !== "true")
      .then(show)
      .catch(report),
  );
  void show();
}
