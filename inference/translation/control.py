"""Asking for the control sentence during a run, and what follows if it gets an answer that a text has had."""

from inference.core.errors import ModelError
from inference.core.languages import Language, all_languages
from inference.core.message import Message
from inference.engines.protocol import Output, Prompt, RequestError
from inference.serving.batching.inbox import Inbox
from inference.serving.batching.waiting import Outcome, Priority, Ticket
from inference.translation.checks.judging import one_line
from inference.translation.checks.repeats import CONTROL_SENTENCES, RepeatWatch
from inference.translation.decoding import first_decoding
from inference.translation.model import LoadedModel
from inference.translation.profile import Profile


class Control:
    def __init__(self, model: LoadedModel, target: Language, watch: RepeatWatch, inbox: Inbox) -> None:
        """Its outcome arrives in `inbox`, with None where a phrase's has the phrase."""
        self._model, self._target, self._watch, self._inbox = model, target, watch, inbox
        self._ticket: Ticket | None = None
        # Answers that have just been found to be no translation, and why the run cannot go on.
        self.newly_condemned: list[str] = []
        self.failure: ModelError | None = None

    @property
    def is_under_way(self) -> bool:
        return self._ticket is not None

    def ask(self, priority: Priority) -> None:
        model, inbox = self._model, self._inbox
        prompt = _control_prompt(model.profile, self._target)
        decoding = first_decoding(prompt.text, self._target, "fast", model.profile)
        self._watch.wants_control = False
        try:
            request = model.engine.prepare(prompt, decoding)
        except RequestError:
            return
        self._ticket = Ticket((prompt, decoding), request, lambda outcome: inbox.put((None, outcome)))
        model.batcher.submit([self._ticket], priority)

    def hear(self, outcome: Outcome) -> None:
        """Take the answer to the control sentence. If it has failed, that says nothing of the answers before it."""
        self.close()
        self._watch.is_satisfied = True
        if isinstance(outcome, Output) and self._watch.has_given(answer := one_line(outcome.text)):
            self.condemn(answer)
            name, is_remote = self._model.model_name, bool(self._model.remote)
            self.failure = _same_answer_error(name, answer, is_remote=is_remote)

    def condemn(self, answer: str) -> None:
        if answer not in self._watch.condemned:
            self._watch.condemned.add(answer)
            self.newly_condemned.append(answer)
            self._model.cache.forget(self._model.answers.cache_keys_of(answer))

    def close(self) -> None:
        if self._ticket:
            self._model.batcher.release([self._ticket])
        self._ticket = None


def _control_prompt(profile: Profile, target: Language) -> Prompt:
    code = "zh" if "zh" in profile.sources and (target.code == "en" or "en" not in profile.sources) else "en"
    return profile.prompt(
        CONTROL_SENTENCES[code], all_languages()[code if code in profile.sources else profile.sources[0]], target
    )


def _same_answer_error(model: str, answer: str, *, is_remote: bool) -> ModelError:
    advice = Message(
        "The model's set-up is wrong: check its chat template and tokenizer files, "
        "or name its generation with --family.",
        "模型配置有误：请检查对话模板和分词器文件，或用 --family 指定模型代次。",
    )
    if is_remote:
        advice = Message(
            "Its server is in trouble, or the model's set-up is wrong: check its chat template, and --family.",
            "模型服务可能出了故障，或模型配置有误：请检查对话模板和 --family。",
        )
    return ModelError(
        f"{model} answered {answer[:80]!r} to different texts. {advice}",
        f"{model} 对不同的文字都回答了 {answer[:80]!r}。{advice.zh}",
    )
