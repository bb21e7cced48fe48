"""Repair SmolLM2-135M's tokenizer for Hindi and Amharic, adapt the model, and measure both.

    python benchmarks/adapt.py WORK [--flores PATH] [--ntrex PATH] [--unseen CORPUS]

It trains on FLORES-200 dev and NTREX, and tests on FLORES-200 devtest and on a corpus that it did
not train on. It needs the `model` extra, and runs on one thread. A stage whose folder is finished
is not repeated.
"""

import argparse
import json
import time
from pathlib import Path

import torch

import tokfair
from tokfair.core.config import CorpusSpec
from tokfair.corpora import load_corpus
from tokfair.features.adapt.data import evenly_spaced
from tokfair.features.adapt.evaluation import compare_bits
from tokfair.features.adapt.model_folder import ModelFolder
from tokfair.features.adapt.scoring import LanguageModel
from tokfair.metrics.bootstrap import Bootstrap

MODEL = "HuggingFaceTB/SmolLM2-135M"
LANGUAGES = ["English", "Hindi", "Amharic"]


def read(source, *splits):
    corpus = load_corpus(CorpusSpec(source=source, splits=splits))
    return corpus.select([corpus.find(language) for language in LANGUAGES])


def adapt(given):
    repaired, adapted = given.work / "repaired", given.work / "adapted"
    if not (repaired / "repair.json").exists():
        tokfair.repair(
            tokenizer=f"hf:{MODEL}",
            corpus=given.flores,
            split="dev",
            test_split="devtest",
            languages=LANGUAGES[1:],
            add=2000,
            lift_floor=True,
            output=repaired,
        )
    if not (adapted / "adapt.json").exists():
        dev, ntrex = read(given.flores, "dev"), read(given.ntrex)
        pairs = zip(dev.texts.items(), ntrex.texts.values(), strict=True)
        tokfair.adapt(
            MODEL,
            repair=repaired,
            corpus={code: [*first, *second] for (code, first), second in pairs},
            test=given.flores,
            test_split="devtest",
            test_segments=given.segments,
            steps=given.steps,
            output=adapted,
        ).print()
        print(f"CPU minutes of this process so far: {time.process_time() / 60:.1f}")
    for point in json.loads((adapted / "adapt.json").read_text("utf-8"))["curve"]:
        print(
            "{cpu_minutes:5.1f} min {tokens:8,} tokens {language} {bits_change:+.1%}".format(
                **point
            )
        )
    return adapted


def seconds_to_generate(language_model, text):
    """With transformers' `generate`, which is allowed only this text's next token at each step."""
    ids = [language_model.start_id, *language_model.encode([text])[0]]
    start = time.process_time()
    [generated] = language_model.model.generate(
        torch.tensor([ids[:1]]),
        attention_mask=torch.tensor([[1]]),
        do_sample=False,
        max_new_tokens=len(ids) - 1,
        pad_token_id=ids[0],
        prefix_allowed_tokens_fn=lambda _, so_far: [ids[len(so_far)]],
    )
    assert generated.tolist() == ids
    return time.process_time() - start


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("work", type=Path)
    parser.add_argument("--flores", default="flores200")
    parser.add_argument("--ntrex", default="ntrex")
    parser.add_argument("--unseen", default="sample")
    parser.add_argument("--steps", type=int, default=650)
    parser.add_argument("--segments", type=int, default=102, help="102 is every tenth of devtest")
    given = parser.parse_args()
    torch.set_num_threads(1)

    folders = [ModelFolder.locate(name) for name in (MODEL, adapt(given))]
    models = [LanguageModel(folder.load(), folder.tokenizer) for folder in folders]
    unseen = evenly_spaced(read(given.unseen), 40)
    bits = [model.bits(unseen.texts, "Segments scored") for model in models]
    table = compare_bits(unseen, *bits, Bootstrap())
    for when, model in zip(("before", "after"), models, strict=True):
        table[f"tokens_{when}"] = [sum(map(len, model.encode(t))) for t in unseen.texts.values()]
    print(f"\nNot trained on: {unseen.name}\n{table.set_index('language').T.round(4)}")

    # The two models take turns, so that a busy machine slows both alike.
    hindi = read(given.flores, "devtest").texts["hin_Deva"][::200]
    times = [[seconds_to_generate(model, text) for model in models] for text in hindi]
    before, after = map(sum, zip(*times, strict=True))
    tokens = [sum(map(len, model.encode(hindi))) for model in models]
    print(
        f"\nGenerating {len(hindi)} Hindi sentences: {tokens[0]} tokens in {before:.1f} CPU "
        f"seconds before, {tokens[1]} in {after:.1f} after; {before / after:.2f} times as fast."
    )


if __name__ == "__main__":
    main()
