"""The fast private step against the obvious computation."""

import math
from dataclasses import replace

import pytest
import torch

from apps.synthesis.core.cohort import Record, gather
from apps.synthesis.core.language import descent as descent_module
from apps.synthesis.core.language import models as models_module
from apps.synthesis.core.language.adapters import Adapted
from apps.synthesis.core.language.chunks import Chunker, stacked
from apps.synthesis.core.language.descent import Descent
from apps.synthesis.core.language.losses import Rivals, loss_gradient, row_losses
from apps.synthesis.core.language.models import load_language_model
from apps.synthesis.core.prompts import LabelPrompts
from tests.synthesis.core.tiny import make_notes, make_plan

LENGTH = 5


class Bench:
    def __init__(self, folder):
        plan = make_plan("finetune", model=folder)
        self.model = load_language_model(folder)
        self.adapted, self.chunker = Adapted(self.model, plan), Chunker(self.model, LabelPrompts(plan), LENGTH)
        torch.manual_seed(0)
        for weight in self.adapted.tuned().values():
            torch.nn.init.normal_(weight, std=0.2)  # At zero, half of the adapters would have no gradient.
        patients = gather(make_notes(7, notes_each=3), plan).patients
        self.patients = [self.chunker.draw(patient, 1 + at % 4) for at, patient in enumerate(patients)]

    def descent(self, clip_norm, noise=1.0, softmax_tokens=0):
        sizes = {"expected_patients": 4, "chunk_tokens": LENGTH, "softmax_tokens": softmax_tokens}
        return Descent(self.adapted, self.model.head, noise=noise, clip_norm=clip_norm, **sizes)

    def clipped_sum(self, patients, clip_norm, **options):
        torch.manual_seed(0)
        with self.descent(clip_norm, **options) as descent:
            descent.accumulate(patients)
            return flat(descent.optimizer.clipped_sums())

    def plain_gradient(self, rows):
        loss = 0
        for row in rows:
            hidden = self.adapted(torch.tensor([[*row.prompt, *row.tokens]]), [row.labels])
            logits = hidden[0, len(row.prompt) - 1 : -1] @ self.model.head.T
            loss += torch.nn.functional.cross_entropy(logits, torch.tensor(row.tokens), reduction="sum") / LENGTH
        return flat(torch.autograd.grad(loss, [each for group in self.adapted.groups() for each in group["params"]]))


def flat(tensors):
    return torch.cat([each.flatten() for each in tensors])


@pytest.fixture(autouse=True)
def small_micro_batches_in_float32(monkeypatch):
    monkeypatch.setattr(descent_module, "MICRO_BATCH_TOKENS", 64)
    monkeypatch.setattr(models_module, "has_fast_bfloat16", lambda device: False)
    monkeypatch.setattr(models_module, "choose_device", lambda: torch.device("cpu"))


@pytest.fixture
def bench(models):
    return Bench(models["gpt2"])


@pytest.mark.parametrize("family", ["gpt2", "llama", "mistral"])
def test_the_clipped_sum_matches_plain_autograd(models, family):
    bench = Bench(models[family])
    gradients = [bench.plain_gradient(rows) for rows in bench.patients]
    clip_norm = float(torch.stack([each.norm() for each in gradients]).median())  # Some are clipped, and some are not.
    expected = sum(each * min(1, clip_norm / each.norm()) for each in gradients)
    assert (bench.clipped_sum(bench.patients, clip_norm) - expected).norm() < 1e-5 * expected.norm()


@pytest.mark.parametrize(("precision", "softmax_tokens"), [("float32", 0), ("float32", 60), ("bfloat16", 60)])
def test_a_patient_with_200_notes_moves_the_sum_by_no_more_than_the_clip_norm(
    models, monkeypatch, precision, softmax_tokens
):
    monkeypatch.setattr(models_module, "has_fast_bfloat16", lambda device: precision == "bfloat16")
    bench = Bench(models["gpt2"])
    rows = bench.chunker.draw(
        [Record(f"Ms Quill has HIV, visit {number}.", (number % 2,)) for number in range(200)], 200
    )
    assert len(rows) == 200
    for added in rows, rows[:1]:
        without, within = (
            bench.clipped_sum(patients, 0.1, softmax_tokens=softmax_tokens)
            for patients in (bench.patients, [added, *bench.patients])
        )
        assert within.dtype == torch.float32
        assert 0.099 < (within - without).norm() <= 0.1 + 1e-6


def test_rows_as_units_would_break_that_bound(bench):
    rows = bench.chunker.draw([Record("Ms Quill has HIV.")] * 20, 20)
    assert bench.clipped_sum([[row] for row in rows], 0.1).norm() > 0.5


def test_a_step_takes_at_most_the_set_number_of_a_patients_chunks(bench):
    long = Record(" ".join(map(str, range(100))))
    for patient in [long], [long] * 200, [long, Record("Well.")]:
        assert all(1 <= len(bench.chunker.draw(patient, 3)) <= 3 for _ in range(10))
    assert len({tuple(row.tokens) for row in bench.chunker.draw([long], 8)}) == 8


def test_a_row_that_is_not_a_number_does_not_reach_the_sum(bench):
    bad = len(bench.model.head) - 1
    clean = [rows for rows in bench.patients if all(bad not in (*row.prompt, *row.tokens) for row in rows)]
    bench.model.body.get_input_embeddings().weight[bad] = math.nan
    spoilt = [clean[0][0], replace(clean[0][0], prompt=[bad])]
    expected = bench.clipped_sum(clean, 0.1)
    assert expected.norm() > 0
    torch.testing.assert_close(bench.clipped_sum([spoilt, *clean], 0.1), expected)


@pytest.mark.parametrize("drawn", [0, 7])
def test_a_step_is_noised_once_at_the_stated_scale_even_if_it_drew_nobody(bench, drawn):
    residues = []
    with bench.descent(clip_norm=0.5, noise=3.0) as descent:
        for _ in range(12):
            descent.accumulate(bench.patients[:drawn])
            total = flat(descent.optimizer.clipped_sums())
            descent.finish_step(0.0)
            residues.append(4 * flat(weight.grad for weight in descent.optimizer.params) - total)
    assert float(flat(residues).std()) == pytest.approx(1.5, rel=0.04)
    assert abs(float(flat(residues).mean())) < 0.08


def test_the_sum_is_divided_by_the_expected_batch_and_then_forgotten(bench):
    with bench.descent(clip_norm=0.5, noise=0) as descent:
        descent.accumulate(bench.patients)
        total = flat(descent.optimizer.clipped_sums())
        descent.finish_step(0.0)
        torch.testing.assert_close(flat(weight.grad for weight in descent.optimizer.params), total / 4)
        assert not flat(descent.optimizer.clipped_sums()).any()


@pytest.mark.parametrize("family", ["gpt2", "llama", "mistral"])
def test_losses_match_those_of_the_model_as_published(models, family):
    from transformers import AutoModelForCausalLM

    model = load_language_model(models[family])
    (row,) = Chunker(model, lambda *_: "", 50).all_of(Record("The patient has angina and a stent in the femur."))
    inputs, targets = stacked([row], model.device)
    ours = row_losses(model.body(inputs).last_hidden_state, targets, model.head)[0] / len(row.tokens)
    tokens = torch.tensor([[*row.prompt, *row.tokens]])
    theirs = AutoModelForCausalLM.from_pretrained(models[family])(tokens, labels=tokens).loss
    assert float(ours) == pytest.approx(theirs.item(), rel=1e-5)


def test_the_sampled_softmax_averages_to_nearly_the_whole():
    torch.manual_seed(0)
    head, hidden, targets = torch.randn(2000, 8) / 2, torch.randn(1, 6, 8), torch.randint(2000, (1, 6))
    whole = loss_gradient(hidden, targets, head, Rivals.draw(head, 0))
    draws = [Rivals.draw(head, 500) for _ in range(60)]
    assert sum(len(each.tokens) for each in draws) / 60 == pytest.approx(500, rel=0.03)
    mean = sum(loss_gradient(hidden, targets, head, each) for each in draws) / 60
    assert (mean - whole).norm() < 0.04 * whole.norm()
