// Sign-in and account pages. They decrypt nothing, but one that finds nobody signed in locks the vault.

import { username } from "../app/site";
import { dropKeys } from "../vault/keystore";

if (!username) {
  void dropKeys();
  void navigator.serviceWorker?.getRegistration().then((worker) => worker?.unregister()); // which ends its pushes
}
