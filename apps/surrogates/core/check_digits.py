"""Check digits. A surrogate passes whatever check its original passes, or a validator could pick out the leaks."""

import re
from collections.abc import Callable

_DNI_LETTERS = "TRWAGMYFPDXBNJZSQVHLCKE"
_DNI = re.compile(r"(?<![A-Za-z\d])([XYZ][ -]?\d{7}|\d{8}|\d\d\.\d{3}\.\d{3})[ -]?([A-Z])(?![A-Za-z\d])", re.IGNORECASE)
_DEA = re.compile(r"\b[ABFGMPR][A-Z]([0-9]{7})\b")
_IBAN = re.compile(r"[A-Z]{2}[0-9]{2}(?: ?[A-Z0-9]){11,30}")
_DOUBLED = str.maketrans("0123456789", "0246813579")


def luhn(body: str) -> str:
    total = sum(map(int, body[::-2].translate(_DOUBLED) + body[-2::-2]))
    return str(-total % 10)


def _nhs(body: str) -> str:
    return str(-sum(int(digit) * (10 - place) for place, digit in enumerate(body)) % 11)


# For each check: the lengths of number that it applies to, the number of check digits, and what gives them.
_CHECKS: tuple[tuple[range, int, Callable[[str], str]], ...] = (
    (range(10, 11), 1, lambda body: luhn("80840" + body)),  # National Provider Identifier.
    (range(10, 11), 1, _nhs),
    (range(12, 13), 2, lambda body: f"{int(body) % 97:02}"),  # Spanish social security.
    (range(7, 20), 1, luhn),
)


def with_check_digits(original: str, digits: str) -> str | None:
    """`digits` ending as `original`'s checks require, or None if no ending satisfies them all."""
    checks = [
        (size, check)
        for lengths, size, check in _CHECKS
        if len(original) in lengths and check(original[:-size]) == original[-size:]
    ]
    if checks:
        size, check = checks[0]
        digits = digits[:-size] + check(digits[:-size])
    valid = len(digits) == len(original) and all(check(digits[:-size]) == digits[-size:] for size, check in checks)
    return digits if valid else None


def with_lettered_checks(original: str, surrogate: str) -> str:
    """The checks of codes that have letters too. The two have one shape."""
    return _with_iban_check(original, _with_dea_digit(original, _with_dni_letter(original, surrogate)))


def _with_dea_digit(original: str, surrogate: str) -> str:
    """A prescriber's number, whose first letter is the type of registrant."""

    def check(digits: str) -> str:
        return str((sum(map(int, digits[0:6:2])) + 2 * sum(map(int, digits[1:6:2]))) % 10)

    found = _DEA.search(original)
    if not found or check(found[1]) != found[1][-1]:
        return surrogate
    start, end = found.span()
    digit = check(surrogate[start + 2 : end])
    return surrogate[:start] + original[start] + surrogate[start + 1 : end - 1] + digit + surrogate[end:]


def _with_iban_check(original: str, surrogate: str) -> str:
    """A bank account keeps its country, which fixes its length."""

    def check(iban: str) -> str:
        moved = (iban[4:] + iban[:2]).replace(" ", "") + "00"
        return f"{98 - int(''.join(str(int(mark, 36)) for mark in moved)) % 97:02}"

    if not _IBAN.fullmatch(original) or check(original) != original[2:4]:
        return surrogate
    return original[:2] + check(original[:4] + surrogate[4:]) + surrogate[4:]


def _with_dni_letter(original: str, surrogate: str) -> str:
    """Gives the surrogate of a valid Spanish DNI or NIE its own check letter."""
    found = _DNI.search(original)
    if not found or _dni_letter(found[1]) != found[2].upper():
        return surrogate
    start, end = found.span(1)
    number = original[start] + surrogate[start + 1 : end] if original[start].isalpha() else surrogate[start:end]
    letter = _dni_letter(number) if found[2].isupper() else _dni_letter(number).lower()
    return surrogate[:start] + number + surrogate[end : found.start(2)] + letter + surrogate[found.end() :]


def _dni_letter(number: str) -> str:
    return _DNI_LETTERS[int(number.upper().translate(str.maketrans("XYZ", "012", " -."))) % 23]
