import pytest
from hypothesis import given
from hypothesis import strategies as st

from apps.corpora.core.kinds import Kind
from apps.corpora.core.notes import Note
from apps.corpora.core.schemes import BUILTIN, Scheme
from apps.taggers.core.engines import rule_tagger
from apps.taggers.core.pipeline import tag_patient
from tests.taggers.core.samples import marked, markup_of

DATES = [
    "Admitted [12/05/2021|DATE], discharged [12-20-21|DATE]; born [3-Apr-1951|DATE].",
    "Drawn [2021-07-09|DATE]T08:15:00Z, [2021/03/12|DATE], [12.03.2021|DATE] and [03MAR2021|DATE].",
    "Seen [March 5th, 2021|DATE], [12 March 2021|DATE], [Sept '19|DATE], the [3rd of March|DATE] and in [May|DATE].",
    "Surgery on [JAN 5|DATE], again [aug 1|DATE], and in [09/2019|DATE].",
    "Seen on [April\n12, 2023|DATE].",
    "Fell on [Christmas Eve, 2019|DATE]. Eats more at Christmas.",
    "Due [Friday, July 9, 2021|DATE], or [March third, twenty twenty-one|DATE]. Comes each Friday.",
    "Born at 31 4/7 weeks on [4/7/2022|DATE].",
    "Away [1/2|DATE]-[1/5/21|DATE]; f/u [4/12|DATE].",
]
AGES = [
    "A [93|AGE]-year-old man, brought in by his 61-year-old son.",
    "She is [92|AGE]. Age: [101|AGE]. [95|AGE] yo, [ninety-one|AGE]-year-old, in her [90|AGE]s, [90|AGE]F with a fall.",
]
CODES = [
    "Left a message, callback[617-555-0142|PHONE] after noon.",
    "Call [(617) 555-0142|PHONE], [+44 20 7946 0958|PHONE] or [617.555.0142 x12|PHONE]; pager [40112|PHONE].",
    "Write to [j.doe+x@mail.example.org|EMAIL]. See [https://example.org/a?b=1|URL], [my.example.org/abc|URL].",
    "Mail [orla dot vennick at example dot org|EMAIL], or find @[ovennick77|ID].",
    "Tel:[617.555.0142|PHONE]fax:[617.555.0143|PHONE]",
    "From [192.0.2.20|IP_ADDRESS] and [2001:db8::8a2e:7334|IP_ADDRESS].",
    "MRN:        [0048213|ID]  Acct#: [A-55120|ID]  Unit No: [4471|ID]  SSN [123 45 6789|ID]",
    "mrn[4471920|ID], Medicare ID [1EG4-TE5-MK73|ID], plate [7ABC123|ID], and a bare [123-45-6789|ID].",
]
NAMES = [
    "PATIENT: [ORLA VENNICK|PATIENT]\nCHIEF COMPLAINT: CHEST PAIN",
    "Patient: [Dana Quillford|PATIENT]MRN:[4471920|ID] is stable.",
    "Patient: [Dana Quillford|PATIENT]Phone: none",
    "PATIENT: [ORLA VENNICK|PATIENT]DOB:[1/2/1960|DATE]",
    "Patient Name:            [VENNICK, ORLA A|PATIENT]      Sex: F",
    "Name:\nInsurance Carrier: none",
    "Pt [Vennick, Orla|PATIENT]   DOB [2/9/77|DATE]",
    "Mrs.   [Ine\u0301s Pardo|PATIENT] came alone.",
    "🙂 Call Ms. [Nia Holt|PATIENT] today.",
    "Referred by Dr. [Íñigo Muñárriz|DOCTOR] for gout.",
    "Dr. [van der Berg|DOCTOR], Dr. [O'Neil-McKay|DOCTOR] and Drs. [Lee|DOCTOR] and [Wong|DOCTOR] agree.",
    "Electronically signed by [Priya Raghunathan|DOCTOR], NP. Attending: [R. Patel|DOCTOR], MD",
    "[Tavi Quillford|PATIENT] is a pleasant 54-year-old man.",
    "A woman, [Anna S|NAME]., lives with her husband [Mark|NAME]. See [Arthur Brown|NAME].",
    "seen with dr. [okafor|DOCTOR]; wife [mary|NAME] at bedside. name: [john vennick|PATIENT]",
    "SEEN BY DR. [JONES|DOCTOR] WHO WILL CALL MRS. [GARCIA|PATIENT] TODAY.",
    "Her MRN is [4471920|ID]. Her pain is better.",
    "The [Weller|NAME]s visited. Spoke with the [Okafor|NAME] family. The Kellys were removed. The Hispanic family.",
    "seen by dr[patel|DOCTOR] and Dr[Quillford|DOCTOR]; mr[smith|PATIENT] and mrs[jones|PATIENT] drank; mrsa drains",
    "Case d/w [Patel|NAME], [Nguyen|NAME] and [Okafor|NAME].\nThanks,\n[Priyanka|DOCTOR]\n",
    "\ufeffMr. [Ze\u200bl\u00adler|PATIENT]\u200b saw Dr. [王小明|DOCTOR].",
    "Return as needed.\n[TBH|DOCTOR]/[jb|DOCTOR]\n",
]
PLACES = [
    "Echo shows mild LA dilation. She lives in [Pasadena|CITY].",
    "Lives at [42 Elm St., Apt 3B|STREET], [Springfield|CITY], [IL|LOCATION] [62704-1234|ZIP] alone.",
    "[PO Box 77|STREET], [Tiny Gulch|CITY], [WY|LOCATION] [82001|ZIP]; [Cook County|LOCATION]; ZIP [02139|ZIP]",
    "[1200 N. MAIN ST|STREET], [LOS ANGELES|CITY], [CA|LOCATION] [90012|ZIP]",
    "lives on [12 elm street|STREET] in [boston|CITY]",
    "lives in [cedar rapids|CITY], moved from [lake forest|CITY], [il|LOCATION]; lives in fear, works in sales",
    "Seen at [Kestrel Point|ORGANIZATION] and the [Lahey|ORGANIZATION]. [Mt. Auburn|ORGANIZATION] is aware.",
    "[Baltimore|CITY], [MD|LOCATION]; [Ann Frederick|DOCTOR], MD",
    "From [St. Vincent's|ORGANIZATION] to [Harlow Valley Hospital|ORGANIZATION], then left [HVH|ORGANIZATION].",
    "Treated at [Kestrel Point|ORGANIZATION] and at our [Tucson clinic|ORGANIZATION], not Dr. [Lee|DOCTOR]'s clinic.",
]
EPONYMS = [
    "Fitted with a Santa Rosa brace. Freed from Berry's ligament. A diagnosis of Kawasaki was made.",
    "Mr. [Foley|PATIENT] has Parkinson disease and a Foley catheter.",
    "A fresh Santa Rosa T-tube, and Sofamor Danek screws. Has Lou Gehrig's. SCLERAL BUCKLE done.",
    "Rosai Dorfman, or not? Rosai Dorfman disease is rare. [Ana Ruiz|NAME] came. [Ana Ruiz|NAME] disease free.",
    "Dr. [Okafor|DOCTOR] suspects Creutzfeldt-Jakob disease.",
    "Glasgow Coma Scale 15, Philadelphia chromosome, Jackson-Pratt drain, Mallory Weiss tear, Lou Gehrig's disease.",
    "New York Heart Association class II, St. John's wort, a Blake drain, the circle of Willis, West Nile virus.",
]
SHORTHAND = [
    "BP 120/80, pain 7/10, 5/5 strength, 2/6 SEM, 1/2 tab, vision 20/20, Apgars 8/9, on CPAP 10/5, 1:100,000.",
    "G2P1, T2N0M0, BRCA1 c.68_69delAG, V600E, rs1801133, L4-5, 3-0 Vicryl, HbA1c 7.2, COVID-19, CA 19-9.",
    "Platelets 250000, WBC 4500-11000, heparin 25000 units, 500-1000 mg, CPT 99213, ICD-10 E11.9, since 2019.",
    "Mild MR. The valve is thick. MS Contin 15 mg. QTc 450 ms. Will follow up. May take Tylenol. DEC 5 mg",
    "Temp 98 F, weight 95 kg, sat is 95%, an 89-year-old, 2 Head CT scans, 3 mm ST depression.",
    "Brief Hospital Course: seen in Cardiology Clinic, sent to the Emergency Department, admitted to the ICU.",
    "Mother: Lupus. Father: Deceased. PCP: Unknown. Patient: Alert and oriented. CC: Vertigo.",
    "polycythemia vera, brady to 40s, a lacey rash; meds @bedtime and @HS2100",
    "Hepatitis B. Vitamin D. E. coli and H. pylori. Lasix, Coreg, Allegra. She moved to Texas from Mexico.",
]


@pytest.mark.parametrize("markup", [*DATES, *AGES, *CODES, *NAMES, *PLACES, *EPONYMS, *SHORTHAND])
def test_the_rules_tag_exactly_what_is_marked(rules, markup):
    assert markup_of(tag_patient(rules, [marked(markup)])[0]) == markup


@pytest.mark.parametrize("filler", ["No change. ", "."])
def test_the_end_of_a_long_note_is_read(rules, filler):
    markup = filler * 5000 + " Seen by Dr. [Tova Brill|DOCTOR]. Tel [617-555-0142|PHONE]"
    assert markup_of(tag_patient(rules, [marked(markup)])[0]) == markup


def test_labels_come_from_the_scheme():
    spans = rule_tagger("en", BUILTIN["i2b2-2006"]).find("Lives in Pasadena; a@example.org").spans
    assert [span.label for span in spans] == ["LOCATION", "ID"]


def test_a_find_is_kept_when_the_scheme_has_no_label_for_it():
    scheme = Scheme("names", {"WHO": Kind.PATIENT_NAME})
    spans = rule_tagger("en", scheme).find("Dr. Lee, 3/4/2021").spans
    assert [(span.label, scheme.kind_of(span.label)) for span in spans] == [("WHO", "patient_name"), ("DATE", "date")]


def test_outside_english_the_rules_say_that_they_will_miss_most(rules):
    spanish = rule_tagger("es")
    markup = "La Dra. [Ana Ruiz|DOCTOR] la ve el [28 de abril de 2016|DATE]."
    assert markup_of(tag_patient(spanish, [marked(markup)])[0]) == markup
    assert "no rules for Spanish" in spanish.notices[0]
    assert rules.notices == ()


PIECES = (
    "Dr.|Mr|Patient:|Name|Ana|RUIZ|Lee|A.|St.|Hospital|Clinic|of|in|at|Boston|MA|Lake|MRN|#|12|1999|617-555-0142|/|-|.|,"
    "|'s|@|Jan|May|\n|\u0301|\x00|\ud800|ß|İ|ǅ|²|١|john|dr|hospital|Street|93|yo|:|(|\t|seen|by|\u00a0|🙂"
)


@given(st.lists(st.sampled_from([*PIECES.split("|"), *[" "] * 25]), max_size=40).map("".join) | st.text(max_size=60))
def test_spans_on_any_text_are_in_order_inside_it_and_scored(rules, crf, text):
    for tagger, budget in ((rules, None), (crf, crf.curve.lowest_budget)):
        (note,) = tag_patient(tagger, [Note("n", text)], max_leak_rate=budget)
        edges = [0, *(edge for span in note.spans for edge in (span.start, span.end)), len(text)]
        assert note.text == text
        assert edges == sorted(edges)
        assert all(span.start < span.end and 0 <= span.score <= 1 for span in note.spans)


def test_names_with_a_number_after_them_are_tagged_and_shorthand_is_not(rules):
    markup = "[Rosalind41 Okafor7 Li318|NAME] came with [Gertrude905|NAME]. Gravida2 Para1, Her2 Ki67, Covid19, Max25."
    note = marked(markup)
    assert rules.find(note.text).spans == note.spans


@pytest.mark.parametrize(
    "markup",
    [
        "Dialysed [June 2, 4 and 7, 2019|DATE]. On [May 6|DATE], 2 units were given.",
        "Away [17JUL19|DATE]-[02AUG19|DATE].",
        "Back Fri [7/16|DATE]. Sat 4/6 hours.",
    ],
)
def test_lists_of_days_compact_ranges_and_dates_after_a_weekday_are_whole(rules, markup):
    note = marked(markup)
    assert rules.find(note.text).spans == note.spans
