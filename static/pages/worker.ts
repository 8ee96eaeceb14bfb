// The service worker. It shows notifications and opens their page. It keeps nothing, and imports nothing.

interface Waiting extends Event {
  waitUntil(job: Promise<unknown>): void;
  data?: { json(): { title: string; body: string; path: string } };
  notification: Notification;
}

const worker = self as unknown as {
  registration: ServiceWorkerRegistration;
  clients: { openWindow(url: string): Promise<unknown> };
  addEventListener(type: string, listener: (event: Waiting) => void): void;
};

worker.addEventListener("push", (event) => {
  const { title = "Shellboard", body = "", path = "" } = event.data?.json() ?? {};
  const options = { body, tag: path || "shellboard", renotify: true, data: worker.registration.scope + path };
  event.waitUntil(worker.registration.showNotification(title, options));
});

worker.addEventListener("notificationclick", (event) => {
  event.notification.close();
  event.waitUntil(worker.clients.openWindow(event.notification.data));
});
