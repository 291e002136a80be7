from apps.readers.models.readers import PRACTICE, Phase, Reader, Reading, Sheet
from apps.readers.models.studies import Arm, GoldUse, Study, StudyCorpus, StudyNote

__all__ = ["PRACTICE", "Arm", "GoldUse", "Phase", "Reader", "Reading", "Sheet", "Study", "StudyCorpus", "StudyNote"]
