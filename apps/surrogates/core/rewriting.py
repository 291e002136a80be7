"""Applies a policy to a mention, through the replacer of its kind."""

from functools import partial

from apps.base.core.loading import Load
from apps.corpora.core.kinds import NAME_KINDS, Kind
from apps.surrogates.core.counting import in_figures
from apps.surrogates.core.date_parsing import date_patterns
from apps.surrogates.core.keys import Key
from apps.surrogates.core.name_lists import load_name_lists
from apps.surrogates.core.name_sources import spanish_register
from apps.surrogates.core.patient import Generaliser, Mention, Patient, Replacer, Rewrite
from apps.surrogates.core.place_parsing import PLACE_KINDS
from apps.surrogates.core.policies import Action, Policy
from apps.surrogates.core.replacers.dates import Dates
from apps.surrogates.core.replacers.descriptions import Descriptions
from apps.surrogates.core.replacers.internet import Emails, IpAddresses, Urls, Usernames
from apps.surrogates.core.replacers.names import Names
from apps.surrogates.core.replacers.numbers import Numbers
from apps.surrogates.core.replacers.organisations import Organisations
from apps.surrogates.core.replacers.phones import Phones
from apps.surrogates.core.replacers.places import Places
from apps.surrogates.core.replacers.professions import Professions
from apps.surrogates.core.replacers.shapes import Shapes
from apps.surrogates.core.run_together import SPACED_KINDS, spaced
from apps.surrogates.core.spelling import TOKEN, tokens
from apps.surrogates.core.unsure import ordinary_words

_DESCRIPTIONS = (Kind.AGE, Kind.SEX, Kind.RELATIVE)
_NUMBERS = (Kind.PHONE, Kind.IDENTIFIER)

REPLACERS: dict[Kind, type[Replacer]] = {
    **dict.fromkeys(NAME_KINDS, Names),
    **dict.fromkeys(PLACE_KINDS, Places),
    **dict.fromkeys(_DESCRIPTIONS, Descriptions),
    Kind.DATE: Dates,
    Kind.ORGANISATION: Organisations,
    Kind.PHONE: Phones,
    Kind.IDENTIFIER: Numbers,
    Kind.EMAIL: Emails,
    Kind.USERNAME: Usernames,
    Kind.URL: Urls,
    Kind.IP_ADDRESS: IpAddresses,
    Kind.PROFESSION: Professions,
    Kind.OTHER: Shapes,
}
GENERALISERS: dict[Kind, type[Generaliser]] = {Kind.DATE: Dates, Kind.AGE: Descriptions, Kind.POSTAL_CODE: Places}


def surrogate_lists(language: str, policy: Policy) -> list[Load]:
    """What nearly any patient's surrogates need."""
    if Action.SURROGATE not in policy.actions.values():
        return []
    return [partial(spanish_register), partial(date_patterns, language), partial(load_name_lists, language)]


def rewrite(patient: Patient, mention: Mention) -> Rewrite:
    action = patient.policy.actions[mention.kind]
    if action == Action.SURROGATE:
        if mention.unsure and (plain := ordinary_words(patient, mention)):
            return plain
        if mention.kind in SPACED_KINDS and (apart := spaced(mention.text, patient)):
            new = patient.use(REPLACERS[mention.kind]).surrogate(mention._replace(text=apart))
            return new._replace(text=new.text.replace(" ", ""))
        if mention.kind in _NUMBERS and (dictated := in_figures(mention.text, patient.language)):
            figures, spoken = dictated
            new = patient.use(REPLACERS[mention.kind]).surrogate(mention._replace(text=figures))
            return new._replace(text=spoken(new.text))
    # A description that is kept may still hold a name, or an age over 89.
    if action == Action.SURROGATE or (action == Action.KEEP and mention.kind in _DESCRIPTIONS):
        return patient.use(REPLACERS[mention.kind]).surrogate(mention)
    if action == Action.GENERALISE and (coarser := patient.use(GENERALISERS[mention.kind]).generalised(mention)):
        return coarser
    entity = " ".join(tokens(mention.text))
    if action == Action.KEEP:
        return Rewrite(mention.text, entity)
    if action == Action.MASK:
        return Rewrite(TOKEN.sub(lambda found: "*" * len(found[0]), mention.text), entity)
    return Rewrite(f"[{mention.kind.caption.upper()}]", entity)


def kept_on_purpose(text: str, kind: Kind, *, policy: Policy, language: str) -> bool:
    """Whether the policy would leave this span as it is, so that a tagger's missing it is no leak."""
    if not policy.keeps(kind):
        return False
    mention = Mention(kind, text)
    patient = Patient([mention], key=Key(b""), name="", language=language, policy=policy, rewrite=rewrite)
    return patient.rewrite(mention).text == text
