"""Locust's users, who all arrive at once, each with titles to translate. Its own process, because of gevent."""

import json
import sys
import time
from pathlib import Path

import locust  # first, so that it patches the rest
from gevent.event import Event
from locust.env import Environment
from locust.exception import StopUser


def main(url, plan, seconds):
    """`plan` holds each user's titles, and receives the result. Time may run out before they have all finished."""
    baskets, answered, failures, unanswered = json.loads(plan.read_text()), [], [], {}
    users, all_done, finished = len(baskets), Event(), []

    class Shopper(locust.FastHttpUser):
        host, network_timeout, connection_timeout = url, 3600, 3600

        @locust.task
        def translate_titles(self):
            for title in baskets.pop():
                unanswered[self] = sent = time.perf_counter()
                answer = self.client.post("/api/v1/translate", json={"texts": [title], "source": "en", "target": "de"})
                is_good = answer.status_code == 200 and answer.json()["translations"][0]["text"]
                (answered if is_good else failures).append(time.perf_counter() - sent)
                del unanswered[self]
            finished.append(self)
            if len(finished) == users:
                all_done.set()
            raise StopUser

    runner, started = Environment(user_classes=[Shopper]).create_local_runner(), time.perf_counter()
    runner.spawn_users({Shopper.__name__: users})
    all_done.wait(seconds)
    now = time.perf_counter()
    waits = [now - sent for sent in unanswered.values()]
    plan.write_text(
        json.dumps({"seconds": answered, "failures": len(failures), "elapsed": now - started, "waits": waits})
    )


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]), float(sys.argv[3]))
