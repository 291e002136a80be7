from apps.disclosures.register import making  # noqa: F401
from apps.disclosures.rights import deleting, erasing  # noqa: F401
