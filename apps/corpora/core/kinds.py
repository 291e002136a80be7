"""The kinds of identifier that surrogates and reports understand. Their values are stored, so they never change."""

from enum import StrEnum


class Kind(StrEnum):
    PATIENT_NAME = "patient_name"
    CLINICIAN_NAME = "clinician_name"
    OTHER_NAME = "other_name"
    USERNAME = "username"
    DATE = "date"
    AGE = "age"
    STREET = "street"
    CITY = "city"
    STATE = "state"
    COUNTRY = "country"
    POSTAL_CODE = "postal_code"
    LOCATION = "location"  # A place of any size, for schemes that do not tell them apart.
    ORGANISATION = "organisation"
    PHONE = "phone"
    EMAIL = "email"
    URL = "url"
    IP_ADDRESS = "ip_address"
    IDENTIFIER = "identifier"
    PROFESSION = "profession"
    SEX = "sex"
    RELATIVE = "relative"
    OTHER = "other"  # Replaced by shape, as an unknown label is.

    @property
    def caption(self) -> str:
        return {Kind.URL: "URL", Kind.IP_ADDRESS: "IP address"}.get(self, self.replace("_", " ").capitalize())


NAME_KINDS = frozenset({Kind.PATIENT_NAME, Kind.CLINICIAN_NAME, Kind.OTHER_NAME})

LANGUAGES = {"en": "English", "es": "Spanish"}
