"""Driving the editor in Chromium."""

from playwright.sync_api import expect

from apps.annotation.models import Assignment
from tests.annotation.steps import corpus_of, draw, take, triples
from tests.factories import client_for

# The screen position of a UTF-16 offset, worked out without the editor's own code.
POINT = """([unit, side]) => {
  const walker = document.createTreeWalker(document.getElementById("note"), NodeFilter.SHOW_TEXT);
  for (let node; (node = walker.nextNode()); unit -= node.length) {
    if (unit >= node.length) continue;
    const range = document.createRange();
    range.setStart(node, unit);
    range.setEnd(node, unit + 1);
    const box = range.getBoundingClientRect();
    return [side === "left" ? box.left + 1 : box.right - 1, (box.top + box.bottom) / 2];
  }
}"""


def sign_in_quickly(page, address, user):
    """As a sign-in would leave the browser, without its two pages."""
    cookies = client_for(user).cookies
    page.context.add_cookies([{"name": name, "value": one.value, "url": address} for name, one in cookies.items()])


class Bench:
    """The editor's page, on one draft."""

    def __init__(self, page, url):
        self.page, self.url = page, url
        page.on("dialog", lambda dialog: dialog.accept())
        page.goto(url)
        self.ready()

    @classmethod
    def on(cls, texts, team, page, server, **settings):
        draw(team, corpus_of(team, *texts), **settings)
        work = take(team, team.annotator)
        sign_in_quickly(page, server.url, team.annotator)
        return cls(page, server.url + team.url("annotation:annotate", work.id))

    def ready(self):
        self.page.locator("#note:focus > div").first.wait_for(state="attached")

    def shows(self, selector, text):
        expect(self.page.locator(selector)).to_contain_text(text)

    def press(self, *keys):
        for key in keys:
            self.page.keyboard.press(key)

    def drag(self, wanted, last=False):
        """Drag the mouse over a stretch of the text."""
        text = self.text
        start = len(text[: (text.rindex if last else text.index)(wanted)].encode("utf-16-le")) // 2
        ends = [self.page.evaluate(POINT, place) for place in ([start, "left"], [start + len(wanted) - 1, "right"])]
        self.page.mouse.move(*ends[0])
        self.page.mouse.down()
        self.page.mouse.move(*ends[1], steps=2)
        self.page.mouse.up()

    @property
    def text(self):
        return self.page.locator("#note").text_content()

    def marks(self, selector=""):
        return self.page.locator(f"#note mark{selector}").all_text_contents()

    def saved(self):
        """The first note's spans in the database, once the page says that they are there."""
        expect(self.page.locator("#saving")).to_have_text("Saved")
        return triples(self.work.spans)

    @property
    def work(self):
        return Assignment.objects.get(id=self.url.split("/")[-2])
