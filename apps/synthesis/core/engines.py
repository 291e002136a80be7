"""The table of engines. A new one is a module that follows `protocol.EngineModule`, and a line here."""

from dataclasses import dataclass
from importlib import import_module
from typing import TYPE_CHECKING, cast

from apps.synthesis.core import engine_settings as of
from apps.taggers.core.settings import Setting

if TYPE_CHECKING:
    from apps.synthesis.core.protocol import EngineModule


@dataclass(frozen=True, slots=True)
class Engine:
    """`sampling` are the settings that can be changed each time that notes are written, at no cost in privacy."""

    name: str
    title: str
    summary: str
    module_name: str
    training: tuple[Setting, ...]
    sampling: tuple[Setting, ...]
    is_readable: bool = True
    can_be_private: bool = True

    @property
    def settings(self) -> tuple[Setting, ...]:
        return self.training + self.sampling

    @property
    def module(self) -> "EngineModule":
        return cast("EngineModule", import_module(f"apps.synthesis.core.{self.module_name}"))


ENGINES = {
    engine.name: engine
    for engine in (
        Engine(
            "terms",
            "Terms",
            "Lists of terms drawn from a noisy histogram, in seconds. Useful for classifiers, not for reading.",
            "terms.engine",
            of.TERMS,
            of.TERMS_SAMPLING,
            is_readable=False,
        ),
        Engine(
            "steered",
            "Steered language model",
            "Readable notes, which a language model writes around terms from a noisy histogram.",
            "steered",
            of.STEERED,
            of.STEERED_SAMPLING,
        ),
        Engine(
            "finetune",
            "Fine-tuned language model",
            "A language model tuned on the notes. It learns their style, and needs many patients to learn more.",
            "finetune",
            of.FINETUNE,
            of.FINETUNE_SAMPLING,
        ),
        Engine(
            "seqgan",
            "SeqGAN",
            "An LSTM trained against a discriminator: the older baseline. It has no privacy, so its ε must be inf.",
            "seqgan.engine",
            of.SEQGAN,
            of.SEQGAN_SAMPLING,
            can_be_private=False,
        ),
    )
}
