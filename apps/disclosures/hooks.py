from apps.disclosures.register import hooks as register  # noqa: F401
from apps.disclosures.rights import hooks as rights  # noqa: F401
