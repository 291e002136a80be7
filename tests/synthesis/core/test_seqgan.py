import itertools
import math
import random
from dataclasses import replace

import pytest
import torch

from apps.base.core.errors import ClinSynthError
from apps.corpora.core.notes import Note
from apps.synthesis.core.cohort import gather
from apps.synthesis.core.seqgan import learning, rollouts, writing
from apps.synthesis.core.seqgan.networks import Lstm, label_weights
from apps.synthesis.core.seqgan.tokens import END, Vocabulary
from apps.synthesis.core.training import train
from apps.taggers.core.settings import SettingError
from tests.synthesis.core.tiny import WORDS, make_notes, make_plan

SMALL = {"width": 16, "sequence_tokens": 10, "vocabulary_size": 400, "rollout_stride": 4, "rollouts": 2}
TOKENS, LENGTH = 3, 4


def small_plan(**settings):
    return make_plan("seqgan", math.inf, **{**SMALL, "learning_rate": 0.05, "epochs": 16, "rounds": 2, **settings})


@pytest.fixture(autouse=True)
def _seeded():
    random.seed(0)
    torch.manual_seed(0)


@pytest.fixture(scope="module")
def generator(tmp_path_factory):
    random.seed(0)
    torch.manual_seed(0)
    return train(small_plan(), make_notes(), tmp_path_factory.mktemp("seqgan") / "generator")


def opinionated():
    """So few rows that all can be listed, from a network whose next token depends strongly on its state and label."""
    network = Lstm(TOKENS, 6, 2)
    for weight in network.parameters():
        torch.nn.init.normal_(weight, std=0.7)
    rows = [
        row
        for row in itertools.product(range(TOKENS), repeat=LENGTH)
        if END not in row or not any(row[row.index(END) :])
    ]
    return network, torch.tensor(rows)


def of_label(label, count):
    return label_weights([(label,)] * count, 2, torch.device("cpu"))


def reward(rows, labels):
    return ((rows == 1 + labels[:, 1:]) * torch.tensor([0.1, 0.2, 0.3, 0.4])).sum(dim=1)


@pytest.mark.parametrize("stride", [1, 3])
def test_roll_outs_give_the_expected_reward_over_every_ending(stride):
    network, every = opinionated()
    rows = torch.tensor([[1, 2, 1, 2], [2, 2, 1, 1], [1, END, END, END]])
    labels = label_weights([(0,), (1,), (0,)], 2, torch.device("cpu"))
    found = rollouts.values(network, reward, rows, labels, rollouts=6000, stride=stride)
    for row, label, own in zip(rows, (0, 1, 0), found, strict=True):
        chances = network.log_chances(every, of_label(label, len(every))).sum(dim=1).exp().detach()
        assert float(chances.sum()) == pytest.approx(1, abs=1e-5)
        wanted = []
        for end in (*range(stride, LENGTH, stride), LENGTH):
            fitting = chances * (every[:, :end] == row[:end]).all(dim=1)
            wanted.append(float(fitting @ reward(every, of_label(label, len(every))) / fitting.sum()))
        assert own.tolist() == pytest.approx(wanted, abs=0.012)


@pytest.mark.parametrize("stride", [1, 3])
def test_the_policy_gradient_is_that_of_the_expected_reward(stride):
    network, every = opinionated()
    labels = of_label(1, len(every))

    def gradient(loss):
        return torch.cat([one.flatten() for one in torch.autograd.grad(loss, list(network.parameters()))])

    exact = gradient(-network.log_chances(every, labels).sum(dim=1).exp() @ reward(every, labels))
    drawn = gradient(rollouts.policy_loss(network, reward, of_label(1, 20_000), LENGTH, rollouts=1, stride=stride))
    assert (drawn - exact).norm() < 0.06 * exact.norm()


def test_the_discriminator_learns_the_real_notes_and_the_generator_follows_it():
    plan = small_plan(adversarial_rate=0.02)
    cohort = gather(make_notes(), plan)
    vocabulary = Vocabulary.learn([record.text for record in cohort.records()], 400)
    contest, labels = learning.Contest(plan, cohort, vocabulary), of_label(0, 200)
    real = torch.tensor([vocabulary.row(note.text, 0, 10) for note in make_notes()[::2]])

    def earned():
        return float(contest.discriminator.reward(rollouts.sample(contest.generator, labels, 10), labels).mean())

    for _ in range(15):
        contest.discriminate()
    before = earned()
    assert float(contest.discriminator.reward(real, labels[:30]).mean()) > before + 0.3
    for _ in range(40):
        contest.reinforce()
    assert earned() > before + 0.2


def test_notes_follow_their_label_and_their_seed(generator):
    notes = list(generator.generate(60, seed=1))
    for label, other in itertools.permutations(WORDS):
        text = " ".join(note.text for note in notes if note.meta["ward"] == label)
        assert sum(map(text.count, WORDS[label])) > 30 + 5 * sum(map(text.count, WORDS[other]))
    assert notes == list(generator.generate(60, seed=1)) != list(generator.generate(60, seed=2))
    assert len({note.text for note in generator.generate(20, label="Bone", sampling={"top_k": 1})}) == 1
    assert generator.statement.headline.startswith("Not private")


def test_any_text_has_a_likelihood_which_is_higher_under_its_own_label(generator, monkeypatch):
    notes = make_notes(6)
    swapped = [replace(note, meta=other.meta) for note, other in itertools.pairwise(notes)]
    assert generator.perplexity(notes) < 0.7 * generator.perplexity(swapped)
    odd = [Note("1", "Ωμέγα 🙂 \ud800 unseen words")]
    ((nats, tokens),) = generator.losses(odd)
    assert math.inf > nats / tokens > 2 * math.log(generator.perplexity(notes))
    monkeypatch.setattr(writing, "_SCORED_TOKENS", 3)
    assert generator.losses(odd) == [(pytest.approx(nats, rel=1e-4), tokens)]


def test_the_weights_from_before_the_rounds_are_kept(generator, tmp_path):
    def scores(made):
        plans = (
            replace(made.plan, settings=made.plan.settings | {"weights": one}) for one in ("likelihood", "adversarial")
        )
        return [replace(made, plan=plan).perplexity(make_notes(4)) for plan in plans]

    before, after = scores(generator)
    assert before != after
    assert before < 5
    assert len(set(scores(train(small_plan(epochs=1, rounds=0), make_notes(), tmp_path)))) == 1


def test_a_cancelled_run_goes_on_from_its_checkpoint(tmp_path, monkeypatch):
    monkeypatch.setattr(learning, "CHECKPOINT_SECONDS", 0)
    plan, seen, ledger = small_plan(epochs=1, rounds=3), [], []

    def cancel(step, done=0, total=None):
        if (step, done) == ("Adversarial training", 1):
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        train(plan, make_notes(), tmp_path / "out", work=tmp_path / "work", progress=cancel)
    assert not (tmp_path / "out").exists()
    stored = learning.Part.read(tmp_path / "work" / "networks.safetensors").arrays
    watch = {"progress": lambda *report: seen.append(report), "spend": lambda epsilon, _: ledger.append(epsilon)}
    made = train(plan, make_notes(), tmp_path / "out", work=tmp_path / "work", **watch).parts["networks"].arrays
    assert [report for report in seen if report[1:]] == [("Adversarial training", 1, 3), ("Adversarial training", 2, 3)]
    assert (made["likelihood/bias"] == stored["likelihood/bias"]).all()
    assert 0 < abs(made["adversarial/bias"] - stored["adversarial/bias"]).max() < 0.01
    assert set(ledger) == {math.inf}


def test_a_finite_epsilon_and_public_notes_are_refused(tmp_path):
    with pytest.raises(SettingError, match="adds no noise") as refusal:
        make_plan("seqgan", 8)
    assert refusal.value.name == "epsilon"
    with pytest.raises(ClinSynthError, match="takes no public notes"):
        train(small_plan(), make_notes(), tmp_path, public_texts=["Open to all."])
