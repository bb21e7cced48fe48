"""`adapt` on tiny random models, checked against transformers and torch themselves."""

import csv
import json
import math
import shutil
import signal

import pytest

import tokfair

pytestmark = pytest.mark.model

OLD_SIZE, NEW_SIZE = 258, 298
KINDS = {
    "tied": {"tie_word_embeddings": True, "dtype": "bfloat16"},
    "untied with a bias, in shards": {"kind": "phi", "dtype": "float16", "shard": "10KB"},
    "padded": {"spare": 62},
    "padded too little": {"spare": 6, "kind": "gemma2", "final_logit_softcapping": 2.0},
}


def tensors(folder):
    from safetensors.torch import load_file

    return {k: v for file in folder.glob("*.safetensors") for k, v in load_file(file).items()}


def load(folder):
    from transformers import AutoModelForCausalLM, AutoTokenizer

    options = {"dtype": "float32", "attn_implementation": "eager"}
    model = AutoModelForCausalLM.from_pretrained(folder, **options)
    return model, AutoTokenizer.from_pretrained(folder)


def bits_by_transformers(folder, segments):
    import torch

    (model, tokenizer), nats = load(folder), 0
    for segment in segments:
        ids = torch.tensor([[OLD_SIZE - 1, *tokenizer.encode(segment, add_special_tokens=False)]])
        nats += model(ids, labels=ids).loss.item() * (ids.shape[1] - 1)
    return nats / math.log(2)


@pytest.mark.parametrize("kind", KINDS)
def test_the_output_is_a_model_with_the_old_weights_and_the_reported_bits(
    adapt, make_model, texts, kind
):
    import torch

    base = make_model(**KINDS[kind])
    answer = adapt(base, steps=26)
    old, new = tensors(base), tensors(answer.path)
    rows = OLD_SIZE + KINDS[kind].get("spare", 0)
    assert old.keys() == new.keys()
    for name, before in old.items():
        after = new[name]
        if len(before) == rows:
            assert len(after) == max(rows, NEW_SIZE)
            before, after = (torch.cat([t[:OLD_SIZE], t[NEW_SIZE:]]) for t in (before, after))
        assert after.dtype == before.dtype
        assert torch.equal(after.view(torch.uint8), before.view(torch.uint8))

    hindi = answer.table.set_index("language").loc["hin_Deva"]
    size = len("".join(texts["test"]["hin_Deva"]).encode())
    tolerance = 1e-2 if KINDS[kind].get("dtype") == "bfloat16" else 1e-5
    for when, folder in (("before", base), ("after", answer.path)):
        english, own = (bits_by_transformers(folder, each) for each in texts["test"].values())
        assert hindi[f"bits_per_byte_{when}"] == pytest.approx(own / size, rel=tolerance)
        assert hindi[f"parity_{when}"] == pytest.approx(english / own, rel=tolerance)

    # The point at step 25 was measured with the rows attached, and the last from the files.
    start, attached, written = answer.curve.query("language == 'hin_Deva'")["bits_change"]
    assert written < start - 0.005 and attached == pytest.approx(written, abs=5e-4)


def test_no_steps_gives_the_mean_of_the_replaced_rows(adapt, repaired, tied):
    answer = adapt(steps=0)
    old, new = (tensors(each)["model.embed_tokens.weight"] for each in (tied, answer.path))
    with (repaired / "added.csv").open(encoding="utf-8", newline="") as file:
        for row in csv.DictReader(file):
            mean = old[[*map(int, row["replaces"].split())]].mean(dim=0)
            assert new[int(row["id"])].tolist() == pytest.approx(mean.tolist(), abs=1e-6)
    assert "not trained" in repr(answer)


def test_the_gradient_is_that_of_transformers_loss_on_the_written_model(adapt, repaired, tied):
    import torch

    from tokfair.features.adapt.data import read_repair
    from tokfair.features.adapt.rows import NewRows
    from tokfair.features.adapt.scoring import LanguageModel
    from tokfair.features.adapt.training import add_gradients

    written, tokenizer = load(adapt(steps=0).path)
    batch = [[260, 5, 297, 260], [270, 9]]
    for ids in (torch.tensor([[OLD_SIZE - 1, *each]]) for each in batch):
        (written(ids, labels=ids).loss * (ids.shape[1] - 1)).backward()

    model = load(tied)[0].requires_grad_(False)
    rows = NewRows(model, read_repair(repaired), torch.zeros(NEW_SIZE))
    matrix = rows.current()["input"].detach().requires_grad_()
    rows.current = lambda: {"input": matrix}
    with rows.attached(model):
        add_gradients(LanguageModel(model, tokenizer), batch, 1, 1)
    expected = written.get_input_embeddings().weight.grad[OLD_SIZE:]
    torch.testing.assert_close(matrix.grad, expected, atol=1e-4, rtol=1e-4)


def test_ctrl_c_leaves_a_checkpoint_and_the_resumed_run_gives_the_same_rows(
    adapt, monkeypatch, tmp_path, capsys
):
    from tokfair.features.adapt import training

    whole = (adapt(steps=6, output="whole").path / "model.safetensors").read_bytes()
    calls, add_gradients = [], training.add_gradients

    def interrupted(*arguments):
        calls.append(add_gradients(*arguments))
        if len(calls) == 4:  # the first step makes two calls
            signal.raise_signal(signal.SIGINT)

    monkeypatch.setattr(training, "add_gradients", interrupted)
    with pytest.raises(KeyboardInterrupt):
        adapt(steps=6)
    assert [path.name for path in (tmp_path / "out").iterdir()] == ["adapt-checkpoint.pt"]
    with pytest.raises(tokfair.TokfairError, match="from a run with another"):
        adapt(steps=6, seed=1)
    resumed = adapt(steps=6).path
    assert "Resuming after step 3" in capsys.readouterr().err and len(calls) == 8
    assert (resumed / "model.safetensors").read_bytes() == whole
    assert not (resumed / "adapt-checkpoint.pt").exists()
    assert (adapt(steps=6, seed=1).path / "model.safetensors").read_bytes() != whole


def test_a_budget_in_minutes_ends_at_the_time_or_after_three_passes(adapt):
    assert adapt(steps=None, minutes=1e-9).as_json()["steps"] == 1
    assert "after 3 passes" in " ".join(adapt(steps=None).warnings)


def test_the_command_writes_the_model_even_if_it_fails(cli, table, texts, repaired, tied, tmp_path):
    """The chat template is the model's own, and not that of the model that was repaired."""
    base = shutil.copytree(tied, tmp_path / "chat")
    (base / "chat_template.jinja").write_text("<{{ messages[0].content }}>")
    corpus = table(**{code: [*texts["test"][code], *own] for code, own in texts["corpus"].items()})
    arguments = ("--repair", repaired, "--corpus", corpus, "--steps", 0, "--max-bits-rise", 0)
    done = cli("adapt", base, *arguments, "-o", "out")
    # Untrained rows take probability from English, and save it no token.
    assert done.returncode == 1, done.stderr
    assert "English: the same cost but worse by" in done.stdout
    assert "not task accuracy" in done.stdout and "a seeded fifth" in done.stdout

    output = tmp_path / "out"
    summary = json.loads((output / "adapt.json").read_text("utf-8"))
    assert summary["verdict"] == "failed" and summary["samples"].keys() == texts["test"].keys()
    assert (output / "adapt.png").read_bytes().startswith(b"\x89PNG")
    model, tokenizer = load(output)
    chat = tokenizer.apply_chat_template([{"role": "user", "content": "hi"}], tokenize=False)
    assert (chat, len(tokenizer), model.generation_config.eos_token_id) == ("<hi>", NEW_SIZE, 257)


def test_a_segment_beyond_the_context_is_left_out_of_both_sides(adapt, make_model, texts):
    base, hindi = make_model(max_position_embeddings=100), texts["test"]["hin_Deva"]
    answer = adapt(base, test=texts["test"] | {"hin_Deva": [hindi[0] * 2, "", *hindi[2:]]})
    row = answer.table.iloc[1]
    assert (row["segments"], row["too_long"]) == (6, 1) and "over 100 tokens" in repr(answer)
    expected = bits_by_transformers(answer.path, hindi[2:]) / len("".join(hindi[2:]).encode())
    assert row["bits_per_byte_after"] == pytest.approx(expected, rel=1e-5)


@pytest.mark.parametrize(
    ("model", "message"),
    [
        ({"merge": ("h", "e")}, "not a repair of .* differ at id 256"),
        ({"kind": "bert"}, "not causal"),
        ({"quantization_config": {"quant_method": "gptq"}}, "quantised"),
    ],
)
def test_an_unsuitable_model_is_refused(adapt, make_model, tmp_path, model, message):
    with pytest.raises(tokfair.TokfairError, match=message):
        adapt(make_model(**model))
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"num_hidden_layers": 2}, "not a complete causal language model"),
        ({"hidden_size": 10**6, "intermediate_size": 10**6}, "needs about .* GB of memory"),
        ({"model_type": "mine", "auto_map": {"AutoConfig": "mine.Config"}}, "without remote code"),
    ],
)
def test_a_config_that_cannot_be_loaded_is_refused(adapt, tied, tmp_path, change, message):
    base = shutil.copytree(tied, tmp_path / "base")
    config = json.loads((base / "config.json").read_text())
    (base / "config.json").write_text(json.dumps(config | change))
    with pytest.raises(tokfair.TokfairError, match=message):
        adapt(base)


def test_a_pattern_that_transformers_would_ignore_is_refused(adapt, make_model, make_repair):
    """transformers forces its own pattern on qwen2, whatever the tokenizer's files say."""
    qwen = make_model("qwen2")
    lifted = make_repair(qwen / "tokenizer.json", lift_floor=True)
    with pytest.raises(tokfair.TokfairError, match="other ids than the repair"):
        adapt(qwen, repair=lifted)
    assert adapt(qwen, repair=make_repair(qwen)).table["tokens_after"].notna().all()


def test_the_output_never_replaces_a_model(adapt, tied):
    with pytest.raises(tokfair.TokfairError, match="Choose another -o"):
        adapt(output=tied)
