"""A text, the range that is tagged in it, and the other mentions. The server and the browser must both find these."""

MENTIONS = [
    ("Lee saw Lee in Leeds", (0, 3), [(8, 11)]),
    ("Ana Ruiz. ANA\r\nRUIZ left.", (0, 8), [(10, 19)]),
    ("🙂 Íñigo, 🙂 íñigo y Íñigos", (2, 7), [(11, 16)]),
    ("Jose and Jose\u0301 and Jose", (0, 4), [(19, 23)]),
    ("Bed 12: 12.5 mg at 10:12, bed 12.", (4, 6), [(30, 32)]),
    ("AL went al centro with AL", (0, 2), [(23, 25)]),
    ("a.b+c@x.org or aXb+c@x.org or a.b+c@x.org", (0, 11), [(30, 41)]),
]
