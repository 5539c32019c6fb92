import queue
import threading

import pytest

from inference.engines.protocol import Decoding, OutOfMemory, Output, Prompt
from inference.serving.batching.batcher import Batcher
from inference.serving.batching.pace import Bounds
from inference.serving.batching.waiting import Priority, Ticket
from tests.support.scripted import ScriptedEngine, text_of


class SteppedEngine(ScriptedEngine):
    """A request takes `max_tokens` steps, and each step waits for a permit."""

    def __init__(self, permits=10**6, memory=10**6, **limits):
        super().__init__(None)
        self.__dict__.update(limits)
        self.memory, self.left = memory, {}
        self.permits, self.entered = threading.Semaphore(permits), threading.Semaphore(0)

    def add(self, request):
        self.left[request] = request.decoding.max_tokens

    def cancel(self, request):
        self.left.pop(request, None)

    def step(self, requests):
        self.entered.release()
        assert self.permits.acquire(timeout=10)
        if sum(request.cost for request in requests) > self.memory:
            raise OutOfMemory
        self.steps.append([text_of(request) for request in requests])
        for request in requests:
            self.left[request] -= 1
        ended = [request for request in requests if not self.left[request]]
        for request in ended:
            del self.left[request]
        return [(request, Output(text_of(request))) for request in ended]


class Caller:
    def __init__(self, engine, bounds):
        self.engine, self.batcher, self._done = engine, Batcher(engine, bounds), queue.SimpleQueue()

    def submit(self, texts, steps=1, priority=Priority.BULK):
        tasks = [(Prompt("", text), Decoding(steps)) for text in texts]
        tickets = [Ticket(task, self.engine.prepare(*task), self._done.put) for task in tasks]
        self.batcher.submit(tickets, priority)
        return tickets

    def outcomes(self, count):
        return [self._done.get(timeout=10) for _ in range(count)]

    def wait_for_a_step(self):
        assert self.engine.entered.acquire(timeout=10)

    def run_freely(self):
        self.engine.permits.release(10**6)


@pytest.fixture
def start():
    callers = []

    def make(bounds=None, **options):
        callers.append(Caller(SteppedEngine(**options), bounds))
        return callers[-1]

    yield make
    for caller in callers:
        caller.batcher.close()


def test_batches_keep_to_the_token_budget_and_group_lengths(start):
    caller = start(capacity=100)
    caller.submit([f"{number}".ljust(40 if number % 2 else 5) for number in range(12)])
    caller.outcomes(12)
    assert all(sum(map(len, step)) <= 100 for step in caller.engine.steps)
    lengths = [len(text) for step in caller.engine.steps for text in step]
    assert lengths == sorted(lengths, reverse=True)
    assert len(caller.engine.steps) <= 4


def test_new_work_joins_a_running_batch(start):
    caller = start(permits=0)
    caller.submit(["first"], steps=3)
    caller.wait_for_a_step()
    caller.submit(["second"])
    caller.run_freely()
    caller.outcomes(2)
    assert caller.engine.steps == [["first"], ["first", "second"], ["first"]]


def test_interactive_work_runs_ahead_of_bulk_and_alone(start):
    caller = start(permits=0, max_rows=10)
    caller.submit([f"bulk {number}" for number in range(100)], steps=5)
    caller.wait_for_a_step()
    caller.submit(["urgent"], steps=3, priority=Priority.INTERACTIVE)
    caller.run_freely()
    assert caller.outcomes(101)[0].text == "urgent"
    assert caller.engine.steps[1:4] == [["urgent"]] * 3


def test_a_queued_bulk_text_is_promoted_when_somebody_waits_for_it(start):
    caller = start(permits=0, max_rows=10)
    caller.submit([*(f"bulk {number}" for number in range(100)), "x"])
    caller.wait_for_a_step()
    caller.submit(["x"], priority=Priority.INTERACTIVE)
    caller.run_freely()
    caller.outcomes(102)
    assert caller.engine.steps[1] == ["x"]
    assert sum(step.count("x") for step in caller.engine.steps) == 1


def test_bulk_is_not_starved(start):
    caller = start(permits=0)
    caller.submit(["urgent"], steps=500, priority=Priority.INTERACTIVE)
    caller.submit(["bulk"], steps=2)
    caller.run_freely()
    assert [outcome.text for outcome in caller.outcomes(2)] == ["bulk", "urgent"]


def test_released_work_is_cancelled_unless_another_caller_wants_it(start):
    caller = start(permits=0)
    tickets = caller.submit(["mine", "ours"], steps=5)
    caller.submit(["ours"], steps=5)
    caller.wait_for_a_step()
    caller.batcher.release(tickets)
    caller.run_freely()
    assert caller.outcomes(1)[0].text == "ours"
    assert caller.engine.steps[1:] == [["ours"]] * 4
    assert not caller.engine.left


def test_out_of_memory_gives_smaller_batches_and_fails_only_what_fails_alone(start):
    caller = start(memory=50)
    texts = [f"text {number:03}" for number in range(60)]
    caller.submit([*texts, "x" * 51], steps=3)
    outcomes = caller.outcomes(61)
    assert sorted(outcome.text for outcome in outcomes if isinstance(outcome, Output)) == texts
    assert sum(isinstance(outcome, OutOfMemory) for outcome in outcomes) == 1
    assert max(map(len, caller.engine.steps)) > 1


def test_closing_answers_whoever_still_waits(start):
    caller = start()
    caller.submit(["endless"], steps=10**9)
    caller.batcher.close()
    assert "shut down" in str(caller.outcomes(1)[0])


def test_with_lanes_somebody_waiting_does_not_wait_for_a_bulk_step(start):
    caller = start(permits=0, lanes=3)
    caller.submit([f"bulk {number:03}" for number in range(300)])
    caller.wait_for_a_step(), caller.wait_for_a_step()
    assert not caller.engine.entered.acquire(timeout=0.2)
    caller.submit(["urgent"], priority=Priority.INTERACTIVE)
    caller.wait_for_a_step()
    caller.run_freely()
    assert len({outcome.text for outcome in caller.outcomes(301)}) == 301
    assert ["urgent"] in caller.engine.steps


def test_free_lanes_share_what_arrives(start):
    caller = start(permits=0, lanes=3)
    caller.submit([f"text {number}" for number in range(10)], priority=Priority.INTERACTIVE)
    caller.wait_for_a_step(), caller.wait_for_a_step()
    caller.run_freely()
    caller.outcomes(10)
    assert list(map(len, caller.engine.steps)) == [5, 5]


def test_bulk_gets_a_turn_when_interactive_work_fills_every_step(start):
    caller = start(permits=0, max_rows=2)
    caller.submit([f"urgent {number}" for number in range(400)], priority=Priority.INTERACTIVE)
    caller.submit(["bulk"])
    caller.run_freely()
    assert [outcome.text for outcome in caller.outcomes(401)].index("bulk") < 200


@pytest.mark.parametrize(
    ("bounds", "sizes"),
    [
        (Bounds(max_rows=3), [3, 3, 2]),
        (Bounds(batch_seconds=1e-9), [2, 1, 1, 1, 1, 1, 1]),
        (Bounds(4, 0, 1e-9), [4, 4]),
    ],
)
def test_batches_keep_to_their_bounds(start, bounds, sizes):
    caller = start(bounds=bounds)
    # As if steps had no fixed cost, so that only the bounds decide.
    caller.batcher._pace.timed(6, 0.001)
    caller.batcher._pace.timed = lambda *_: None
    caller.submit([f"text {number}" for number in range(8)], priority=Priority.INTERACTIVE)
    caller.outcomes(8)
    assert list(map(len, caller.engine.steps)) == sizes


def test_a_lone_caller_goes_at_once_and_a_crowd_is_gathered(start):
    caller = start(permits=0, bounds=Bounds(batch_seconds=1000, max_wait_seconds=60))
    caller.batcher._pace.timed(1, 400)
    caller.batcher._pace.timed = lambda *_: None
    caller.submit(["a"], priority=Priority.INTERACTIVE)
    caller.wait_for_a_step()
    caller.submit(["b"], priority=Priority.INTERACTIVE)
    caller.run_freely()
    caller.outcomes(1)
    assert not caller.engine.entered.acquire(timeout=0.1)
    caller.submit(["c"], priority=Priority.INTERACTIVE)
    caller.outcomes(2)
    assert caller.engine.steps == [["a"], ["b", "c"]]
