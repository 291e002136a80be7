from apps.audit import head
from apps.audit.models import Entry
from apps.base.core.errors import ClinSynthError
from apps.base.core.progress import Progress, unwatched
from apps.base.models import in_batches


class BrokenTrail(ClinSynthError):
    pass


def verify(progress: Progress = unwatched) -> int:
    """Check the whole chain and return its length, or raise `BrokenTrail` at the first fault."""
    known = head.read()  # Before the entries: the server may go on appending.
    number, mac = 0, ""
    for batch in in_batches(Entry.objects.all(), size=2000):
        for entry in batch:
            if entry.number != number + 1:
                raise BrokenTrail(f"audit entry {number + 1} is missing")
            if entry.mac != entry.expected_mac(mac):
                hint = ", or keys/audit.key is not the key that signed it" if number == 0 else ""
                raise BrokenTrail(f"audit entry {entry.number} was altered{hint}")
            if known and known.number == entry.number and known.mac != entry.mac:
                raise BrokenTrail(f"audit entries up to {entry.number} were removed and written again")
            number, mac = entry.number, entry.mac
        progress("Checking entries", number)
    if known and known.number > number:
        raise BrokenTrail(f"audit entries {number + 1} to {known.number} were removed from the end")
    if number and not known and not head.read():
        raise BrokenTrail(f"{head.path()} is missing, so entries may have been removed from the end")
    return number
