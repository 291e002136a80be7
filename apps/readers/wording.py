"""What readers agree to, what they are told to look for, and what they are asked at the end."""

from apps.readers.models import Study

_AGREEMENT = """These notes are about patients. Most of their identifiers have been replaced, but some real ones remain.

I will keep everything that I read confidential, and will not copy, photograph, print or pass on any of it.

I will not contact anyone whom the notes mention, or try to identify anyone except by marking text here.

I may use the whole corpus, public sources, staff directories and what I know. I will not look anything up in a health \
record, or confer with another reader. I will not put a patient's details into any outside service.

If I recognise a patient, I will tell the person who invited me.

My marks, my reasons and my time at work are recorded, and are seen by the project's managers and privacy officers."""

_JUDGES_AGREEMENT = """Some of these notes are about patients. Most of their identifiers have been replaced, but real \
ones may remain in any note.

I will keep everything that I read confidential, and will not copy, photograph, print or pass on any of it.

I will not try to identify anyone, or contact anyone whom the notes mention. If I recognise a patient, I will tell the \
person who invited me.

I will judge by reading alone. I will not look a note up, put it into any outside service, or confer with another judge.

My answers are recorded, and are seen by the project's managers and privacy officers."""

# By kind, and under "" for any other.
TIPS = {
    "patient_name": "Is one mention unlike the patient's name elsewhere in their notes? Is a name run into other text?",
    "clinician_name": "Do you know this person, or does a staff directory? Does the name recur for several patients?",
    "date": "A patient's dates are all moved by the same number of days. Does one not fit the others, or the story?",
    "age": "An adult's age may be moved by a few years. Does one disagree with another, or with the date of birth?",
    "organisation": "Does this place exist, and fit the rest of the note? Does it recur for several patients?",
    "": "Does it differ from other mentions of the same thing, or have a form that a program might not recognise?",
}

METHODS = {
    "names": "Compared the names within a patient's notes",
    "dates": "Looked for dates and ages that did not fit together",
    "form": "Looked for odd spelling, spacing or capitals",
    "search": "Searched the corpus for what recurs",
    "knowledge": "Recognised people or places",
    "directories": "Looked in staff directories",
    "public": "Looked in other public sources",
    "guessing": "Guessed",
}
DIFFICULTIES = {1: "Very easy", 2: "Easy", 3: "Neither easy nor hard", 4: "Hard", 5: "Very hard"}
LONGEST_ACCOUNT = 4000

VERDICTS = {"real": "Real", "synthetic": "Synthetic"}
# What a judge is asked of each note, after whether it is real. Each scale counts from 1.
SCALES = {
    "confidence": ("How sure are you?", ("Guessing", "Fairly sure", "Sure")),
    "readability": ("How well does it read?", ("Garbled", "Poorly", "Passably", "Well", "Fluently")),
    "coherence": ("How much clinical sense does it make?", ("None", "Little", "Some", "Mostly sound", "Sound")),
}


def agreement_of(study: Study) -> str:
    return "\n\n".join(filter(None, [_JUDGES_AGREEMENT if study.is_judging else _AGREEMENT, study.terms.strip()]))
