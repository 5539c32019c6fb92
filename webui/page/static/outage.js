// Says above every tab that the model does not answer, for as long as that lasts.
addEventListener("duiyi-state", (event) => morph(element.querySelector(".outage"), event.detail.outage));
