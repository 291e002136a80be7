"""Applies a policy to a mention, through the replacer of its kind."""

from apps.corpora.core.kinds import Kind
from apps.surrogates.core.keys import Key
from apps.surrogates.core.patient import Mention, Patient, Replacer, Rewrite
from apps.surrogates.core.policies import Action, Policy
from apps.surrogates.core.replacers.shapes import Shapes
from apps.surrogates.core.spelling import TOKEN, tokens

REPLACERS: dict[Kind, type[Replacer]] = dict.fromkeys(Kind, Shapes)


def rewrite(patient: Patient, mention: Mention) -> Rewrite:
    entity = " ".join(tokens(mention.text))
    match patient.policy.actions[mention.kind]:
        case Action.SURROGATE:
            return patient.use(REPLACERS[mention.kind]).surrogate(mention)
        case Action.KEEP:
            return Rewrite(mention.text, entity)
        case Action.MASK:
            return Rewrite(TOKEN.sub(lambda found: "*" * len(found[0]), mention.text), entity)
        case _:
            return Rewrite(f"[{mention.kind.caption.upper()}]", entity)


def kept_on_purpose(text: str, kind: Kind, *, policy: Policy, language: str) -> bool:
    """Whether the policy would leave this span as it is, so that a tagger's missing it is no leak."""
    if not policy.keeps(kind):
        return False
    mention = Mention(kind, text)
    patient = Patient([mention], key=Key(b""), name="", language=language, policy=policy, rewrite=rewrite)
    return patient.rewrite(mention).text == text
