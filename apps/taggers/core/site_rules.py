"""A site's own additions to the rule tagger: terms and patterns for a label, and terms that are no identifiers."""

import hashlib
import json
import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

from apps.base.core.documents import read_json
from apps.base.core.errors import InputError
from apps.corpora.core.coverage import covered
from apps.corpora.core.notes import Span
from apps.taggers.core.eponyms import follows_title
from apps.taggers.core.findings import Findings
from apps.taggers.core.site_patterns import Pattern
from apps.taggers.core.tokens import fold, tokenize

FORMAT_VERSION = 1
MOST_TERMS, MOST_PATTERNS, MOST_WORDS_IN_TERM = 100_000, 100, 12
_SCORE = 0.99
_GAP_IN_TERM = re.compile(r"[\s\-–.,/&()@_'’:#+]{0,12}")
_MC = re.compile(r"(?i)\b(ma?c)(?=[^\W\d_]{3})")

Lists = Mapping[str, tuple[str, ...]]


@dataclass(frozen=True)
class SiteRules:
    """`terms` and `patterns` are by label. A term matches as whole words, whatever its case and accents."""

    terms: Lists = field(default_factory=dict)
    patterns: Lists = field(default_factory=dict)
    allowed: tuple[str, ...] = ()

    def __bool__(self) -> bool:
        return any(self.terms.values()) or any(self.patterns.values()) or bool(self.allowed)

    def __reduce__(self) -> tuple[Any, ...]:
        return SiteRules, (self.terms, self.patterns, self.allowed)

    def as_dict(self) -> dict[str, Any]:
        return {
            "version": FORMAT_VERSION,
            "terms": {label: list(terms) for label, terms in self.terms.items()},
            "patterns": {label: list(patterns) for label, patterns in self.patterns.items()},
            "allowed": list(self.allowed),
        }

    @classmethod
    def from_dict(cls, fields: Any) -> "SiteRules":
        """Check everything. A refusal says where the fault is, and never quotes a term: it may be somebody's name."""
        if not isinstance(fields, Mapping) or fields.keys() - {"version", "terms", "patterns", "allowed"}:
            raise InputError('site rules are an object with "version", "terms", "patterns" and "allowed", and no more')
        if fields.get("version", FORMAT_VERSION) != FORMAT_VERSION:
            raise InputError(f"this release reads site rules of version {FORMAT_VERSION} only; upgrade")
        allowed = _texts(fields.get("allowed", []), '"allowed"')
        rules = cls(_lists(fields, "terms"), _lists(fields, "patterns"), allowed)
        if sum(map(len, rules.terms.values())) + len(allowed) > MOST_TERMS:
            raise InputError(f"site rules may hold {MOST_TERMS:,} terms in all")
        if sum(map(len, rules.patterns.values())) > MOST_PATTERNS:
            raise InputError(f"site rules may hold {MOST_PATTERNS} patterns in all; put plain words among the terms")
        checks: list[tuple[str, tuple[str, ...], Callable[[str], None]]]
        checks = [(f"term {{}} for {label}", terms, check_term) for label, terms in rules.terms.items()]
        checks += [(f"pattern {{}} for {label}", some, check_pattern) for label, some in rules.patterns.items()]
        for place, entries, check in [*checks, ("term {} of the allow-list", allowed, check_term)]:
            for number, entry in enumerate(entries, 1):
                try:
                    check(entry)
                except InputError as error:
                    raise InputError(f"{place.replace('{}', str(number), 1)} {error.cause}") from error
        return rules

    @property
    def fingerprint(self) -> str:
        return hashlib.sha256(json.dumps(self.as_dict(), sort_keys=True).encode()).hexdigest()

    def apply(self, text: str, findings: Findings) -> Findings:
        """Drop the finds that the allow-list covers, and add the site's own, which win an overlap."""
        if not self:
            return findings
        spared = covered(text, self.allowed_in(text))
        kept = [span for span in findings.spans if not _is_spared(text, span, spared)]
        taken = bytearray(len(text))
        spans = [piece for span in (*self.finds_in(text), *kept) for piece in _claim(text, span, taken)]
        doubts = (d for d in findings.doubts if taken.find(1, d.start, d.end) < 0 and not _is_spared(text, d, spared))
        return Findings(tuple(sorted(spans)), tuple(doubts))

    def finds_in(self, text: str) -> list[Span]:
        """What the patterns and terms match, the longest first. They may overlap."""
        found = [Span(start, end, label, _SCORE) for label, one in self._patterns for start, end in one.matches(text)]
        return sorted([*found, *self._terms.matches(text)], key=lambda span: (span.start - span.end, span.start))

    def allowed_in(self, text: str) -> list[Span]:
        return list(self._allowed.matches(text))

    @cached_property
    def _patterns(self) -> list[tuple[str, Pattern]]:
        return [(label, Pattern(source)) for label, sources in self.patterns.items() for source in sources]

    @cached_property
    def _terms(self) -> "_Phrases":
        return _Phrases(self.terms)

    @cached_property
    def _allowed(self) -> "_Phrases":
        return _Phrases({"": self.allowed})


def load_site_rules(path: Path) -> SiteRules:
    """Read the JSON that `as_dict` gives."""
    try:
        return SiteRules.from_dict(read_json(path))
    except OSError as error:
        raise InputError(f"cannot be read ({error.strerror})", path) from error
    except InputError as error:
        raise InputError(error.cause, path, error.line) from error


def check_term(term: str) -> None:
    words = len(_words(term))
    if not words:
        raise InputError("has no letter or digit")
    if words > MOST_WORDS_IN_TERM:
        raise InputError(f"has more than {MOST_WORDS_IN_TERM} words; give each term a line of its own")


def check_pattern(source: str) -> None:
    Pattern(source)


class _Phrases:
    def __init__(self, lists: Lists) -> None:
        self._labels: dict[tuple[str, ...], str] = {}
        for label, terms in lists.items():
            for term in terms:
                # "McKay" is two tokens as typed, and one in capitals.
                for spelling in (term, term.upper(), _MC.sub(r"\1 ", term)):
                    self._labels.setdefault(_words(spelling), label)
        self._openings = {words[:stop] for words in self._labels for stop in range(1, len(words) + 1)}

    def matches(self, text: str) -> Iterator[Span]:
        """The longest term that starts at each word."""
        tokens = [(start, end) for start, end in tokenize(text) if text[start].isalnum()] if self._labels else []
        for first, (start, _) in enumerate(tokens):
            words: tuple[str, ...] = ()
            reached, found = start, None
            for left, right in tokens[first : first + 2 * MOST_WORDS_IN_TERM]:
                words += (fold(text[left:right]),)
                if words not in self._openings or not _GAP_IN_TERM.fullmatch(text, reached, left):
                    break
                reached = right
                if words in self._labels:
                    found = Span(start, right, self._labels[words], _SCORE)
            if found:
                yield found


def _words(term: str) -> tuple[str, ...]:
    return tuple(fold(term[start:end]) for start, end in tokenize(term) if term[start].isalnum())


def _is_spared(text: str, span: Span, spared: bytearray) -> bool:
    """A site that allows "Foley" still has its Mr. Foley."""
    whole = all(spared[at] or not text[at].isalnum() for at in range(span.start, span.end))
    return whole and spared.find(1, span.start, span.end) >= 0 and not follows_title(text, span.start)


def _claim(text: str, span: Span, taken: bytearray) -> list[Span]:
    """Take what is still free of a span."""
    pieces = [span]
    if taken.find(1, span.start, span.end) >= 0:
        gaps = re.finditer(rb"\0+", bytes(taken[span.start : span.end]))
        runs = (range(span.start + gap.start(), span.start + gap.end()) for gap in gaps)
        letters = ([at for at in run if text[at].isalnum()] for run in runs)
        pieces = [Span(some[0], some[-1] + 1, span.label, span.score) for some in letters if some]
    for piece in pieces:
        taken[piece.start : piece.end] = b"\1" * (piece.end - piece.start)
    return pieces


def _lists(fields: Mapping[str, Any], key: str) -> dict[str, tuple[str, ...]]:
    lists = fields.get(key, {})
    if not isinstance(lists, Mapping) or not all(isinstance(label, str) and label.strip() for label in lists):
        raise InputError(f'"{key}" gives a list for each label')
    checked = {label: _texts(entries, f'"{key}" of {label}') for label, entries in sorted(lists.items())}
    return {label: entries for label, entries in checked.items() if entries}


def _texts(entries: Any, place: str) -> tuple[str, ...]:
    if not isinstance(entries, list | tuple) or not all(isinstance(entry, str) for entry in entries):
        raise InputError(f"{place} must be a list of texts")
    return tuple(dict.fromkeys(entries))
