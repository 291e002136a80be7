"""The text of RTF and HTML bodies. In markup a name may be split by tags or escaped, where no tagger would find it."""

import re
from html.parser import HTMLParser

from apps.base.core.errors import InputError
from apps.formats.core.columns import words
from apps.formats.core.context import Context
from apps.formats.core.sources import Source

_BLOCKS = words(
    "address article blockquote body caption center dd div dl dt footer h1 h2 h3 h4 h5 h6 header hr html li main ol p "
    "pre section table tbody tfoot thead tr ul"
)
_UNSEEN = words("script style title xml")
_INLINE = words(
    "a abbr b big br cite code col colgroup del em font form head i img input ins label link mark meta s small span "
    "strike strong sub sup td th tt u wbr"
)
_HTML = re.compile(
    r"</(?:html|body|div|p|span|table|td|li|b|i|u|strong|em|font|pre|h[1-6])>|<br ?/?>|^\s*<(?:p|html)>", re.I
)
_RTF = re.compile(r"\s*\{\\rtf")


def without_markup(
    body: str, context: Context, source: Source, line: int | None = None, *, certain: bool = False
) -> str:
    if context.options.keep_markup:
        return body
    if _RTF.match(body):
        context.notice("RTF bodies, turned into plain text", source, line)
        return _from_rtf(body, source, line)
    if certain or ("<" in body and _HTML.search(body)):
        context.notice("HTML bodies, turned into plain text", source, line)
        return _from_html(body, source, line)
    return body


def _from_rtf(body: str, source: Source, line: int | None) -> str:
    from striprtf.striprtf import rtf_to_text

    try:
        text: str = rtf_to_text(body)  # type: ignore[no-untyped-call]
        # RTF escapes an emoji as two UTF-16 units.
        return text.encode("utf-16", "surrogatepass").decode("utf-16", "surrogatepass")
    except (ValueError, LookupError, TypeError, OverflowError):
        raise InputError(
            "an RTF body is damaged; mend it, or keep it as it is (--keep-markup)", source.name, line
        ) from None


def _from_html(body: str, source: Source, line: int | None) -> str:
    parser = _HtmlText()
    try:
        parser.feed(body)
        parser.close()
    except (AssertionError, ValueError):  # How `html.parser` refuses a broken declaration.
        raise InputError(
            "an HTML body is damaged; mend it, or keep it as it is (--keep-markup)", source.name, line
        ) from None
    return "".join(parser.parts).strip()


class _HtmlText(HTMLParser):
    """Line ends in the source are kept: a warehouse's "HTML" is often plain text with a few tags."""

    def __init__(self) -> None:
        super().__init__()
        self.parts: list[str] = []
        self._unseen: str | None = None
        self._after_break = True

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        if tag in _UNSEEN:
            self._unseen = self._unseen or tag
        elif tag == "br":
            self.parts.append("\n")
            self._after_break = True
        elif tag in _BLOCKS:
            self._end_line()
        elif tag in ("td", "th"):
            if not self._after_break:
                self.parts.append("\t")
        elif tag not in _INLINE and not re.fullmatch(r"\w{1,4}:\w+", tag):  # Word writes <o:p> and the like.
            self.handle_data(self.get_starttag_text() or "")  # No tag, but text such as <ana@example.org>.

    def handle_endtag(self, tag: str) -> None:
        if tag == self._unseen:
            self._unseen = None
        elif tag in _BLOCKS:
            self._end_line()

    def handle_data(self, data: str) -> None:
        if self._after_break:
            data = data.lstrip(" \t\r\n")
        if data and not self._unseen:
            self.parts.append(data.replace("\xa0", " "))
            self._after_break = False

    def _end_line(self) -> None:
        if self.parts and not self.parts[-1].endswith("\n"):
            self.parts.append("\n")
        self._after_break = True
