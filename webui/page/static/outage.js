// Says above every tab that the server or the model does not answer, for as long as that lasts.
addEventListener("duiyi-state", (event) => morph(element.querySelector(".outage"), event.detail.outage));
const offline = element.querySelector(".when-offline");
new MutationObserver(() => (offline.hidden = !duiyi.isOffline)).observe(document.documentElement, { attributeFilter: ["class"] });
