"""The three stages of training, with checkpoints: likelihood, the discriminator alone, then each against the other."""

import math
import random
import time
from collections.abc import Callable
from itertools import islice

import torch
from torch import Tensor, nn

from apps.base.core.progress import Progress
from apps.ml.devices import choose_device
from apps.ml.pretrained import ModelError
from apps.synthesis.core.cohort import Cohort, Record
from apps.synthesis.core.parts import Part
from apps.synthesis.core.plans import Plan
from apps.synthesis.core.seqgan import rollouts
from apps.synthesis.core.seqgan.engine import BATCH, PART, VOCABULARY_CHARACTERS, Schedule
from apps.synthesis.core.seqgan.networks import Discriminator, Lstm, arrays_of, is_written, label_weights, restore
from apps.synthesis.core.seqgan.tokens import Vocabulary
from apps.synthesis.core.workspace import Workspace

CHECKPOINT_SECONDS = 20.0
_DROPOUT, _LONGEST_GRADIENT, _DISCRIMINATOR_RATE = 0.15, 1.0, 0.002
_CHARACTERS_OF_A_NOTE = 20_000


def learn(plan: Plan, cohort: Cohort, work: Workspace, progress: Progress) -> Part:
    """The generator as it was after pretraining, and at the end. The discriminator is not kept."""
    stored, schedule = work.stored(PART), Schedule.of(plan, cohort.census.patients)
    progress("Learning the vocabulary")
    vocabulary = Vocabulary(stored.facts["vocabulary"]) if stored else _vocabulary(plan, cohort)
    contest, saved_at = Contest(plan, cohort, vocabulary), time.monotonic()
    if stored:
        contest.restore(stored)
    stages: list[tuple[str, int, Callable[[float], None]]] = [
        ("Pretraining the generator", schedule.likelihood, contest.imitate),
        ("Pretraining the discriminator", schedule.discriminator, lambda _: contest.discriminate()),
        ("Adversarial training", schedule.rounds, lambda _: contest.play_round()),
    ]
    steps = [(title, done, count, act) for title, count, act in stages for done in range(count)]
    for step, (title, done, count, act) in islice(enumerate(steps, 1), stored.steps if stored else 0, None):
        progress(title, done, count)
        act(done / count)
        if step == schedule.likelihood:
            contest.pretrained = arrays_of(contest.generator, "likelihood")
        if step == len(steps) or time.monotonic() - saved_at >= CHECKPOINT_SECONDS:
            work.store(PART, contest.checkpoint(step))
            saved_at = time.monotonic()
    return Part(contest.pretrained | arrays_of(contest.generator, "adversarial"), {"vocabulary": vocabulary.stored})


def _vocabulary(plan: Plan, cohort: Cohort) -> Vocabulary:
    share = VOCABULARY_CHARACTERS / cohort.census.characters
    texts = [record.text[:_CHARACTERS_OF_A_NOTE] for record in cohort.records()]
    return Vocabulary.learn(texts[:: math.ceil(1 / share)], plan.settings["vocabulary_size"])


class Contest:
    """Both networks, and one step of each kind. A resumed run starts its optimisers' averages afresh."""

    def __init__(self, plan: Plan, cohort: Cohort, vocabulary: Vocabulary) -> None:
        self._settings, self._patients, self._vocabulary = plan.settings, cohort.patients, vocabulary
        self._values, self._length = len(plan.label_values), plan.settings["sequence_tokens"]
        self._device = choose_device()
        self._waiting: list[int] = []
        self.generator = Lstm(len(vocabulary), plan.settings["width"], self._values).to(self._device)
        self.discriminator = Discriminator(len(vocabulary), self._values).to(self._device)
        self.pretrained = arrays_of(self.generator, "likelihood")
        self._imitating = torch.optim.Adam(self.generator.parameters())
        self._discriminating = torch.optim.Adam(self.discriminator.parameters(), _DISCRIMINATOR_RATE)
        # A strong discriminator gives rewards near 0, and Adam's usual guard against division would drown them.
        self._playing = torch.optim.Adam(self.generator.parameters(), plan.settings["adversarial_rate"], eps=1e-12)

    def imitate(self, share_done: float) -> None:
        """Half of the rows open a note, as those that it writes will. The others start anywhere, and teach it more."""
        records = self._records(BATCH // 2)
        starts = [0] * len(records) + [_some_word(record.text) for record in records]
        rows, labels = self._real(records * 2, starts)
        firsts = torch.tensor([self.generator.goes_on if at else self.generator.opens for at in starts]).to(rows)
        self._imitating.param_groups[0]["lr"] = self._settings["learning_rate"] * min(1, 3 * (1 - share_done))
        loss = -self.generator.log_chances(rows, labels, firsts, _DROPOUT).sum() / is_written(rows).sum()
        _descend(self._imitating, self.generator, loss)

    def discriminate(self) -> None:
        real, labels = self._real(self._records(BATCH), [0] * BATCH)
        written = rollouts.sample(self.generator, labels, self._length)
        odds = self.discriminator.train()(torch.cat([real, written]), labels.repeat(2, 1))
        is_real = (torch.arange(2 * BATCH, device=self._device) < BATCH).float()
        _descend(
            self._discriminating, self.discriminator, nn.functional.binary_cross_entropy_with_logits(odds, is_real)
        )

    def reinforce(self) -> None:
        labels = label_weights([record.labels for record in self._records(BATCH)], self._values, self._device)
        search = {"rollouts": self._settings["rollouts"], "stride": self._settings["rollout_stride"]}
        loss = rollouts.policy_loss(self.generator, self.discriminator.reward, labels, self._length, **search)
        _descend(self._playing, self.generator, loss)

    def play_round(self) -> None:
        self.reinforce()
        for _ in range(self._settings["discriminator_steps"]):
            self.discriminate()

    def checkpoint(self, steps: int) -> Part:
        arrays = self.pretrained | arrays_of(self.generator, "adversarial") | arrays_of(self.discriminator, "judge")
        return Part(arrays, {"vocabulary": self._vocabulary.stored}, steps)

    def restore(self, stored: Part) -> None:
        restore(self.generator, stored.arrays, "adversarial")
        restore(self.discriminator, stored.arrays, "judge")
        self.pretrained = {name: stored.arrays[name] for name in self.pretrained}

    def _records(self, count: int) -> list[Record]:
        """One note each of the next patients, so that someone with many notes does not fill the generator."""
        while len(self._waiting) < count:
            self._waiting[:0] = random.sample(range(len(self._patients)), len(self._patients))
        return [random.choice(self._patients[self._waiting.pop()]) for _ in range(count)]

    def _real(self, records: list[Record], starts: list[int]) -> tuple[Tensor, Tensor]:
        rows = [self._vocabulary.row(one.text, at, self._length) for one, at in zip(records, starts, strict=True)]
        labels = label_weights([record.labels for record in records], self._values, self._device)
        return torch.tensor(rows, device=self._device), labels


def _some_word(text: str) -> int:
    """The place of the space before it, which its first token holds."""
    return max(text.rfind(" ", 0, random.randrange(len(text))), 0)


def _descend(optimiser: torch.optim.Optimizer, network: nn.Module, loss: Tensor) -> None:
    optimiser.zero_grad()
    torch.autograd.backward(loss)
    if not nn.utils.clip_grad_norm_(network.parameters(), _LONGEST_GRADIENT).isfinite():
        raise ModelError("the training has diverged; train again with a lower learning rate")
    optimiser.step()
