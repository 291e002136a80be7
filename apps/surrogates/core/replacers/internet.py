"""Emails, user names, web addresses and IP addresses. An address follows its owner's surrogate name."""

import ipaddress
import re
from functools import cached_property

from apps.surrogates.core.language import languages, value, words
from apps.surrogates.core.name_lists import name_lists
from apps.surrogates.core.name_parsing import name_key
from apps.surrogates.core.name_sources import Role
from apps.surrogates.core.patient import Mention, Patient, Rewrite
from apps.surrogates.core.people import People
from apps.surrogates.core.replacers.names import Names
from apps.surrogates.core.replacers.numbers import Numbers, digits_of
from apps.surrogates.core.replacers.shapes import Shapes
from apps.surrogates.core.spelling import TOKEN, cased_like, fold

_URL = re.compile(
    r"((?:[a-z]{3,6}://)?)([^/?#]*)(.*?)((?:\.(?:html?|php|aspx?|pdf|jpe?g|png))?)", re.IGNORECASE | re.DOTALL
)
_ENDING = re.compile(
    r"(?:\.(?:co|com|org|net|edu|ac|gov|gob))?\.(?:com|org|net|edu|gov|mil|info|cat|eus|[a-z]{2})\W*$", re.IGNORECASE
)
_DOTTED = re.compile(r"((?:\d{1,3}\.){3}\d{1,3})([:/]\d+)?")


class Usernames:
    def __init__(self, patient: Patient) -> None:
        self._patient = patient

    def surrogate(self, mention: Mention) -> Rewrite:
        return Rewrite(self.text(mention.text), fold(mention.text))

    def text(self, text: str) -> str:
        new = TOKEN.sub(lambda token: self.token(token[0]), text)
        return new if new != text else self._patient.use(Shapes).text(text)

    def token(self, token: str) -> str:
        key = fold(token)
        if key.isdecimal():
            return self._patient.use(Shapes).text(token)
        if key in words(self._patient.language, "internet.plain"):
            return token
        made = "".join(self._piece(piece) for piece in self._pieces(key) if piece)
        return cased_like(token, made) if made != key else self._patient.use(Shapes).text(token)

    def _pieces(self, key: str) -> list[str]:
        """ "j" and "smith" for "jsmith"."""
        for word in self._words:
            head, found, tail = key.partition(word)
            if found:
                return [*self._pieces(head), word, *self._pieces(tail)]
        lists = name_lists(self._patient.language)
        if len(key) > 4 and not lists.is_listed(key) and key[1:] in lists.shares[Role.SURNAME]:
            return [key[0], key[1:]]
        return [key]

    def _piece(self, piece: str) -> str:
        names = self._patient.use(Names)
        if piece not in self._words:
            if piece in self._particles:
                return piece
            begun = next((word for word in self._words if len(piece) > 2 and word.startswith(piece)), None)
            if begun:
                return name_key(names.word(begun))[: len(piece)]
            if len(piece) < 3 or (len(piece) == 3 and not name_lists(self._patient.language).given_share(piece)):
                return names.initials(piece)
        return name_key(names.word(piece))

    @cached_property
    def _particles(self) -> frozenset[str]:
        """Those in this patient's names. Any other "de" may be initials."""
        return words(self._patient.language, "names.particles") & self._patient.real_tokens - set(
            self._patient.use(People).words
        )

    @cached_property
    def _words(self) -> list[str]:
        return sorted((word for word in self._patient.use(People).words if len(word) > 2), key=lambda w: (-len(w), w))


class Emails:
    def __init__(self, patient: Patient) -> None:
        self._patient = patient

    def surrogate(self, mention: Mention) -> Rewrite:
        user, at, host = mention.text.rpartition("@")
        users = self._patient.use(Usernames)
        text = users.text(user) + at + _host(host, self._patient) if at else users.text(host)
        return Rewrite(text, fold(mention.text))


class Urls:
    def __init__(self, patient: Patient) -> None:
        self._patient = patient

    def surrogate(self, mention: Mention) -> Rewrite:
        parts = _URL.fullmatch(mention.text)
        assert parts  # Every group may be empty.
        scheme, host, path, extension = parts.groups()
        text = scheme + _host(host, self._patient) + self._path(path) + extension
        return Rewrite(text, fold(host + path))

    def _path(self, path: str) -> str:
        """A name or a record number in it follows its surrogate elsewhere."""
        patient = self._patient
        known = {*patient.use(People).words, *words(patient.language, "internet.plain")}

        def token(found: re.Match[str]) -> str:
            if found[0].isdecimal():
                return patient.use(Numbers).digits(digits_of(found[0]))
            return (
                patient.use(Usernames).token(found[0])
                if fold(found[0]) in known
                else patient.use(Shapes).text(found[0])
            )

        return "%20".join(TOKEN.sub(token, piece) for piece in path.split("%20"))


class IpAddresses:
    def __init__(self, patient: Patient) -> None:
        self._patient = patient

    def surrogate(self, mention: Mention) -> Rewrite:
        text = mention.text
        dotted = _DOTTED.fullmatch(text)
        if dotted and dotted[2]:
            new = self.surrogate(mention._replace(text=dotted[1]))
            return new._replace(text=new.text + self._patient.use(Shapes).text(dotted[2]))
        try:
            address = ipaddress.ip_address(re.sub(r"\b0+(?=\d)", "", text) if dotted else text)
        except ValueError:
            return self._patient.use(Shapes).surrogate(mention)
        draw, own = self._patient.draw("ip", address.compressed), re.split("[.:]", text.lower())
        while True:
            if address.version == 4:
                made = ".".join(str(draw.between(1, 223)) for _ in range(4))
            else:
                made = re.sub(r"\w", lambda _: draw.choice("0123456789abcdef"), text)
            if not any(group and group in own for group in re.split("[.:]", made.lower())):
                return Rewrite(made, address.compressed)


def _host(host: str, patient: Patient) -> str:
    """A public mail service becomes another. Any other name is made up, under the same top-level domain."""
    key = fold(host)
    if any(key in words(language, "internet.mail_hosts") for language in languages(patient.language)):
        others = [
            other for other in value(patient.language, "internet.mail_hosts").split() if other.split(".")[0] not in key
        ]
        draw = patient.draw("mail host", key)
        # The list is in order of popularity.
        other: str = others[min(draw.below(len(others)), draw.below(len(others)), draw.below(len(others)))]
        return other.upper() if host.isupper() else other
    ending = _ENDING.search(host)
    name = host[: ending.start()] if ending else host
    return TOKEN.sub(lambda label: _label(label[0], patient), name) + host[len(name) :]


def _label(label: str, patient: Patient) -> str:
    key = fold(label)
    if key in words(patient.language, "internet.plain"):
        return label
    if key.isdecimal() or len(key) < 5:
        return patient.use(Shapes).text(label)
    draw = patient.draw("host", key)
    while True:
        name = name_lists(patient.language).draw(Role.SURNAME, "", draw)
        if name not in patient.real_tokens and name not in key:
            return cased_like(label, name + draw.choice(value(patient.language, "internet.host_endings")))
