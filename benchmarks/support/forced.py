"""The same work for Duiyi and each of its peers, on weights that cannot translate: outputs of a forced length."""

from functools import partial

from inference.core.cores import on_passing_thread
from inference.core.languages import all_languages
from inference.core.settings import Settings
from inference.engines.builds import Builder
from inference.engines.checkpoint import find_checkpoint
from inference.engines.codec import Codec
from inference.engines.parallel.cluster import Cluster
from inference.engines.placement import Placement, place
from inference.engines.protocol import Decoding
from inference.serving.workers.launch import PoolBuilder, survey
from inference.translation.models.self_check import probes
from inference.translation.profile import describe
from inference.translation.text.layout import Piece, lay_out
from inference.translation.translator import ModelTranslator

PENALTY = 1.05


def forced_length(codec, text):
    return len(codec.tokenizer.encode(text, add_special_tokens=False)) + 3


def work_for(model, rows):
    """The model's folder, and the prompt tokens and output length of each row: the same for every column."""
    checkpoint = find_checkpoint(model, Settings())
    codec, languages = Codec(checkpoint), all_languages()
    profile = describe(checkpoint, ())
    prompts = [profile.prompt(row["en"], languages["en"], languages["de"]) for row in rows]
    tokens = [codec.encode(prompt, Decoding(1)).tokens for prompt in prompts]
    return checkpoint.folder, tokens, [forced_length(codec, row["en"]) for row in rows]


def force_lengths(translator, rows):
    """Make the engine do the agreed work, then hand the checks the human translation in place of what it wrote.

    These models cannot translate. Checking their own text would retry every row, and the work would not be equal.
    """
    engine, answers, generated = translator.engine, {}, []
    style = translator.masker.style
    for row in rows:
        for piece in lay_out(row["en"], translator.masker, each_sentence=False):
            if isinstance(piece, Piece):
                answers[piece.masked] = style.number(translator.masker.hide(row["de"])[0])
    prepare, texts, codec = engine.prepare, {}, Codec(find_checkpoint(translator.profile.name, Settings()))

    def forced_prepare(prompt, decoding):
        length = forced_length(codec, prompt.text)
        request = prepare(prompt, decoding._replace(min_tokens=length, max_tokens=length))
        texts[request] = answers[prompt.text]
        return request

    def answering_step(step, requests):
        ended = step(requests)
        generated.extend(output.tokens for _, output in ended)
        return [(request, output._replace(text=texts[request], cut_off=False)) for request, output in ended]

    engine.prepare = forced_prepare
    for part in getattr(engine, "parts", [engine]):
        part.step = partial(answering_step, part.step)
    return generated


def load_unchecked(settings, *, in_process=False, probed=True):
    """The first-load check spends minutes learning that random weights lose masks, so only logits are compared."""

    def load():
        checkpoint, cluster = find_checkpoint(settings.model, settings), Cluster(settings) if settings.cluster else None
        placement = (
            Placement("replicas", [cluster.device]) if cluster else place(checkpoint, survey(settings), settings)
        )
        if in_process or placement.mode == "single":
            builder = Builder(checkpoint, settings)
        else:
            builder = PoolBuilder(checkpoint, settings, placement, cluster)
        profile = describe(builder.checkpoint, builder.codec.reserved_tokens)
        return ModelTranslator(builder.load(builder.builds()[0], probes(profile, "braces") if probed else ()), profile)

    return on_passing_thread(load)
