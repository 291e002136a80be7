from apps.readers.models.judging import Lineup, Pair, Verdict
from apps.readers.models.readers import PRACTICE, STAGES, Phase, Reader, Reading, Sheet
from apps.readers.models.studies import Arm, GoldUse, Purpose, Study, StudyCorpus, StudyNote

__all__ = [
    "PRACTICE",
    "STAGES",
    "Arm",
    "GoldUse",
    "Lineup",
    "Pair",
    "Phase",
    "Purpose",
    "Reader",
    "Reading",
    "Sheet",
    "Study",
    "StudyCorpus",
    "StudyNote",
    "Verdict",
]
