"""The audit's canaries, shaped to leave the clearest mark that one patient can, and the attack that reads it."""

import math
import random
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from apps.base.core.progress import Progress
from apps.comparison.core.likelihoods import gains
from apps.comparison.core.options import DEFAULT_REFERENCE_MODEL
from apps.corpora.core.notes import Note
from apps.stats.intervals import Floats
from apps.synthesis.core.accounting import whole_noise
from apps.synthesis.core.engines import ENGINES
from apps.synthesis.core.generator import Generator
from apps.synthesis.core.plans import Plan
from apps.taggers.core.settings import SettingError

WORDS_IN_A_NOTE = 6
# Carriers lift a word this many deviations above nothing, which no threshold of the histogram reaches.
_CARRIED_DEVIATIONS = 7
_LEAST_RARITY = 0.9


@dataclass(frozen=True, slots=True)
class Attack:
    """Each canary is a patient with one note. `carriers` are invented patients who are always in the training."""

    canaries: list[Note]
    carriers: list[Note]

    def scores(self, generator: Generator, progress: Progress) -> Floats:
        """From the stored generator, which is all that the guarantee covers, and more than its notes would show."""
        plan = generator.plan
        if not reads_histogram(plan):
            return gains(generator, self.canaries, DEFAULT_REFERENCE_MODEL, progress)
        histogram = generator.parts["terms"]
        columns = {word: at for at, word in enumerate(histogram.facts["words"])}

        def strength(note: Note) -> float:
            row = plan.label_values.index(note.meta[plan.label_field]) if plan.label_field else 0
            return float(histogram.arrays["strength"][row, columns[note.text]]) if note.text in columns else -math.inf

        return np.array([strength(note) for note in self.canaries])


def reads_histogram(plan: Plan) -> bool:
    """If not, the attack goes by likelihood."""
    return "patient_terms" in plan.settings


def carriers_each(plan: Plan) -> int:
    """The histogram drops a word that one patient alone has. Without carriers, its noise would never be tested."""
    if not reads_histogram(plan):
        return 0
    shares = {each.name: share for each, share in ENGINES[plan.engine].module.shares(plan, 1).items()}
    noise = whole_noise(plan.epsilon, plan.delta) * math.sqrt(sum(shares.values()) / shares["terms"])
    return math.ceil(_CARRIED_DEVIATIONS * noise)


def attack_for(plan: Plan, count: int, real: Sequence[Note], rng: random.Random) -> Attack:
    """For a histogram a canary is one rare word, which takes its patient's whole bound. Otherwise it is several."""
    from apps.synthesis.core.terms.words import count_words, public_vocabulary, rarity  # Slow for a server's start.

    used = {word for note in real for word in count_words(note.text)}
    language = plan.language
    words = [word for word in public_vocabulary(language) if rarity(word, language) >= _LEAST_RARITY]
    # A tokenizer spells out other scripts byte by byte, and a word must be read back as it was written.
    words = [word for word in words if word.isascii() and word not in used]
    if len(words) < count:
        raise SettingError(f"there are rare words for only {len(words):,} canaries", "canaries")
    if reads_histogram(plan):
        texts = rng.sample(words, count)
    else:
        texts = [" ".join(rng.sample(words, WORDS_IN_A_NOTE)) for _ in range(count)]
    metas = [{plan.label_field: rng.choice(plan.label_values)} if plan.label_field else {} for _ in texts]
    # No real patient's id holds a NUL.
    canaries = [Note("", text, f"\0{at}", meta=meta) for at, (text, meta) in enumerate(zip(texts, metas, strict=True))]
    copies = range(carriers_each(plan))
    return Attack(canaries, [replace(one, patient=f"{one.patient}-{copy}") for one in canaries for copy in copies])
