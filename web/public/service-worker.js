// Phones show a notification only through a service worker. This one handles no request, and so keeps no data.

self.addEventListener("notificationclick", (event) => {
  event.notification.close();
  event.waitUntil(showConsole());
});

async function showConsole() {
  const tabs = await self.clients.matchAll({ type: "window", includeUncontrolled: true });
  // Another page may hold text that is not sent yet, so it is left as it is.
  const home = tabs.find(({ url }) => new URL(url).pathname === "/");
  await (home ? home.focus() : self.clients.openWindow("/"));
}
