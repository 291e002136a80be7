"""The second pass: other mentions of what was found in a patient's notes, and identifiers that the site knows.

Repeat mentions are the leaks that readers catch, since a real name stands out beside its surrogate.
"""

import re
from collections.abc import Iterator, Sequence

from apps.corpora.core.coverage import covered
from apps.corpora.core.kinds import NAME_KINDS, Kind
from apps.corpora.core.notes import Span
from apps.corpora.core.people import PatientRecord, StaffRecord
from apps.taggers.core.eponyms import follows_title, is_eponym
from apps.taggers.core.findings import Findings
from apps.taggers.core.known import known_numbers
from apps.taggers.core.labels import label_for
from apps.taggers.core.protocol import Tagger
from apps.taggers.core.terms import Term, Terms, add_find, roster
from apps.taggers.core.tokens import fold
from apps.taggers.core.wordlists import own_list
from apps.taggers.core.words import placed_words

_GAP_IN_TERM = re.compile(r"[\s\-.,/()@_'’:#]{0,4}")
_GAP_IN_NAME = re.compile(r"[ \t]{0,2}|[-'’]| [A-Z]\.? ")
_ACTS_LIKE_PERSON = re.compile(
    r"(?i) (?:denies|denied|reports|reported|states|stated|says|said|agrees|agreed|presents|complains|endorses|feels"
    r"|lives|returns|declines|declined|tolerated|understands|verbalized|called|asked|asks|wants)\b"
)
_IS_SUBJECT = re.compile(r"['’]s\b| (?:is|was|has|had|and|will)\b")
_AS_WORD = re.compile(r"(?i) of (?!the\b)(?-i:[a-z]|BREATH)| \d\d?\b(?![-/]| ?y)")  # Short of breath, Day 2.
_VERB_AND_PREPOSITION = re.compile(r"(?i)\b([a-z]+) (?:back )?(?:in|from|to|near) $")
_UNIT = re.compile(r"(?i) ?(?:mg|mcg|ml|cc|units?|iu|ui|cgy|copies|steps|%|/ ?(?:mm|[uµm]l))\b")


def add_mentions(
    tagger: Tagger,
    texts: Sequence[str],
    readings: Sequence[Findings],
    known: PatientRecord | None = None,
    staff: Sequence[StaffRecord] = (),
) -> list[Findings]:
    """Add spans for what the readings of one patient's notes missed. No character that was tagged is untagged."""
    terms = Terms()
    for name in known.names if known else ():
        terms.add_name(name, label_for(tagger.scheme, Kind.PATIENT_NAME), 1.0)
    found = {
        (text[s.start : s.end], s.label, s.score or 1.0)
        for text, r in zip(texts, readings, strict=True)
        for s in r.spans
    }
    kinds = {label: tagger.scheme.kind_of(label) for _, label, _ in found}
    for value, label, score in sorted(found, key=lambda find: (-find[2], find)):
        add_find(terms, value, label, kinds[label], score)
    listed = roster(
        tuple((person.name, person.id) for person in staff),
        label_for(tagger.scheme, Kind.CLINICIAN_NAME),
        label_for(tagger.scheme, Kind.IDENTIFIER),
    )
    indexes = [index for index in (terms, listed) if index.by_words]
    completed = []
    for text, findings in zip(texts, readings, strict=True):
        mentions = list(known_numbers(text, known, tagger.scheme)) if known else []
        if indexes:
            tokens, words = placed_words(text)
            mentions += (span for index in indexes for span in _mentions(tagger, index, text, tokens, words))
        completed.append(_merge(tagger, text, findings, mentions))
    return completed


def _mentions(
    tagger: Tagger, terms: Terms, text: str, tokens: list[tuple[int, int]], words: list[str]
) -> Iterator[Span]:
    for at, word in enumerate(words):
        if word not in terms.longest:
            if word in terms.plurals and (family := _family(tagger, terms, text, *tokens[at], word)):
                yield family
            continue
        for stop in range(min(at + terms.longest[word], len(words)), at, -1):
            term = terms.by_words.get(tuple(words[at:stop]))
            if term and all(_GAP_IN_TERM.fullmatch(text, tokens[i][1], tokens[i + 1][0]) for i in range(at, stop - 1)):
                start, end = tokens[at][0], tokens[stop - 1][1]
                if _is_mention(tagger, term, text, start, end, words[at:stop]):
                    yield Span(start, end, term.label, term.score)
                    break


def _family(tagger: Tagger, terms: Terms, text: str, start: int, end: int, word: str) -> Span | None:
    """The name in "the Quillfords" or "the Quillfords' home". Its ending stays, for the surrogate to take."""
    for ending in ("s", "es"):
        term = terms.by_words.get((word.removesuffix(ending),))
        if term and term.is_name and text[start].isupper() and not is_eponym(text, start, end):
            plural = text.startswith(("' ", "’ "), end) or text[max(start - 4, 0) : start].lower() == "the "
            if plural and not tagger.is_ordinary(word):
                return Span(start, end - len(ending), term.label, term.score)
    return None


def _is_mention(tagger: Tagger, term: Term, text: str, start: int, end: int, words: list[str]) -> bool:
    word, typed = words[0], text[start:end]
    if term.is_acronym:
        return typed.isupper() and not tagger.is_ordinary(word)
    if word.isdigit():
        return not _UNIT.match(text, end)
    if len(words) > 1:
        if len(words[-1]) == 1 and re.match(r"\.[A-Z]\b", text[end : end + 3]):  # The M of M.D. is no initial.
            return False
        everyday = not term.is_name and typed.islower() and all(map(tagger.is_ordinary, words))
        return not everyday and not (term.is_name and "-" in typed and is_eponym(text, start, end))
    if is_eponym(text, start, end):
        return False
    if follows_title(text, start) or (term.is_name and _ACTS_LIKE_PERSON.match(text, end) and not _is_role(word)):
        return True
    if not tagger.is_ordinary(word) and len(word) > 2:
        return typed[0].isupper() or not term.needs_capital
    if not term.is_name and tagger.scheme.kind_of(term.label) == Kind.CITY and _follows_dwelling(text, start):
        return True
    return not term.needs_capital and _reads_as_name(text, start, end)


def _follows_dwelling(text: str, start: int) -> bool:
    """Whether a town that is also a word stands where a town would: "drives to mobile"."""
    before = _VERB_AND_PREPOSITION.search(text, max(start - 24, 0), start)
    return before is not None and before[1].lower() in own_list("dwelling-words")


def _is_role(word: str) -> bool:
    """Whether a word stands for a person in any note, as in "son reports", even if it is also somebody's name."""
    return any(word in own_list(name) for name in ("function-words", "clinical-words", "relatives"))


def _reads_as_name(text: str, start: int, end: int) -> bool:
    """For a name that is also a word, as Brown, Will and May are, only capitals and context can tell."""
    typed = text[start:end]
    if typed.islower() or (len(typed) == 2 and typed.isupper()):
        return False
    if fold(typed) not in own_list("function-words"):
        return not _AS_WORD.match(text, end)
    before = text[max(start - 4, 0) : start].rstrip(" ")
    return bool(_IS_SUBJECT.match(text, end)) or (typed.istitle() and (before[-1:].isalpha() or before[-1:] == ","))


def _relabelled(tagger: Tagger, findings: Findings, mentions: list[Span]) -> Findings:
    """A name that was only known to be someone's takes the label of a surer mention, such as the patient's."""
    surer = {(mention.start, mention.end): mention for mention in reversed(mentions)}

    def best(span: Span) -> Span:
        mention = surer.get((span.start, span.end))
        if not mention or (mention.score or 0) <= (span.score or 1):
            return span
        kinds = tagger.scheme.kind_of(span.label), tagger.scheme.kind_of(mention.label)
        return mention if kinds[0] == Kind.OTHER_NAME and kinds[1] in NAME_KINDS else span

    return Findings(tuple(map(best, findings.spans)), findings.doubts)


def _merge(tagger: Tagger, text: str, findings: Findings, mentions: list[Span]) -> Findings:
    """Add the parts of each mention that no span covers yet, and join those that continue a name."""
    findings = _relabelled(tagger, findings, mentions)
    taken = covered(text, findings.spans)
    added = []
    for mention in mentions:
        for gap in re.finditer(rb"\0+", bytes(taken[mention.start : mention.end])):
            start, end = mention.start + gap.start(), mention.start + gap.end()
            letters = [at for at in range(start, end) if text[at].isalnum() or "\u0300" <= text[at] <= "\u036f"]
            if letters:
                added.append(Span(letters[0], letters[-1] + 1, mention.label, mention.score))
                taken[start:end] = b"\1" * (end - start)
    if not added:
        return findings
    spans: list[Span] = []
    new_edges = {edge for span in added for edge in (span.start, span.end)}
    for span in sorted([*findings.spans, *added]):
        last = spans[-1] if spans else None
        if (
            last
            and last.label == span.label
            and (last.end in new_edges or span.start in new_edges)
            and tagger.scheme.kind_of(span.label) in NAME_KINDS
            and _GAP_IN_NAME.fullmatch(text, last.end, span.start)
        ):
            spans[-1] = Span(last.start, span.end, span.label, min(last.score or 1.0, span.score or 1.0))
        else:
            spans.append(span)
    taken = covered(text, spans)
    return Findings(tuple(spans), tuple(d for d in findings.doubts if taken.find(1, d.start, d.end) < 0))
