"""The text of RTF and HTML bodies. In markup a name may be split by tags or escaped, where no tagger would find it."""

import html
import re
from collections.abc import Iterator

from apps.base.core.errors import InputError
from apps.formats.core.columns import words
from apps.formats.core.context import Context
from apps.formats.core.sources import Source

_BLOCKS = words(
    "address article aside blockquote body caption center dd details div dl dt fieldset figcaption figure footer h1 h2 "
    "h3 h4 h5 h6 header hr html legend li main nav ol p pre section summary table tbody tfoot thead tr ul"
)
_UNSEEN = words("script style title xml")
_INLINE = words(
    "a abbr acronym b base bdi big br button cite code col colgroup del dfn em font form head i img input ins kbd "
    "label link mark meta nobr q s samp small span strike strong sub sup td th time tt u var wbr"
)
_KNOWN = frozenset((*_BLOCKS, *_UNSEEN, *_INLINE))
_TAG = re.compile(
    r"<!--(?:(?!<!--).)*?-->|<[!?][^<>]*+>|<(?P<name>/?[a-zA-Z]\w*+(?::\w++)?)(?:[\s/][^<>]*+)?>", re.DOTALL
)
_HTML = re.compile(
    r"</(?:html|body|div|p|span|table|td|li|b|i|u|strong|em|font|pre|h[1-6])>|<br ?/?>"
    r"|^\s*<(?:p|html|body|div)>|<(?:p|html|body|div|span|font|br)\s+(?:class|style|align|lang|xmlns|face)=",
    re.IGNORECASE,
)
_RTF = re.compile(r"\s*\{\\rtf")
_RTF_PADDING = re.compile(r"[\s\0\x1a}]+")
_RTF_BRACE = re.compile(r"\\.|[{}]", re.DOTALL)


def is_document(body: str) -> bool:
    """Whether a body is markup from its first character on."""
    return bool(_RTF.match(body) or re.match(r"\s*<(!doctype|html|body|div|p)[\s>]", body, re.IGNORECASE))


def without_markup(
    body: str, context: Context, source: Source, line: int | None = None, *, certain: bool = False
) -> str:
    if context.options.keep_markup:
        return body
    if _RTF.match(body):
        context.notice("RTF bodies, turned into plain text", source, line)
        return "".join(_rtf_parts(body, source, line))
    if certain or ("<" in body and _HTML.search(body)):
        context.notice("HTML bodies, turned into plain text", source, line)
        return _from_html(body)
    return body


def _rtf_parts(body: str, source: Source, line: int | None) -> Iterator[str]:
    """An addendum may follow a document, as another or as plain text. An RTF reader stops at the end of the first."""
    at, text = 0, ""
    while at < len(body):
        if text and not text.endswith("\n"):
            yield "\n"
        if not _RTF.match(body, at):
            yield body[at:]
            return
        end = _rtf_end(body, at)
        yield (text := _from_rtf(body[at:end], source, line))
        padding = _RTF_PADDING.match(body, end)
        at = padding.end() if padding else end


def _rtf_end(body: str, start: int) -> int:
    depth = 0
    for found in _RTF_BRACE.finditer(body, start):
        depth += {"{": 1, "}": -1}.get(found[0], 0)
        if not depth:
            return found.end()
    return len(body)


def _from_rtf(body: str, source: Source, line: int | None) -> str:
    from striprtf.striprtf import rtf_to_text

    try:
        # Symbol fonts use bytes that no code page has.
        text: str = rtf_to_text(body, errors="replace")  # type: ignore[no-untyped-call]
        # RTF escapes an emoji as two UTF-16 units.
        return text.encode("utf-16", "surrogatepass").decode("utf-16", "surrogatepass")
    except (ValueError, LookupError, TypeError, OverflowError):
        raise InputError(
            "an RTF body is damaged; mend it, or keep it as it is (--keep-markup)", source.name, line
        ) from None


def _from_html(body: str) -> str:
    """Line ends in the source are kept: a warehouse's "HTML" is often plain text with a few tags."""
    parts: list[str] = []
    after_break = True
    for tag, text in _pieces(body):
        if tag == "br" or (tag.lstrip("/") in _BLOCKS and parts and not parts[-1].endswith("\n")):
            parts.append("\n")
        elif tag in ("td", "th") and not after_break:
            parts.append("\t")
        after_break = after_break or tag == "br" or tag.lstrip("/") in _BLOCKS
        if text := text.lstrip(" \t\r\n") if after_break else text:
            parts.append(unescaped(text).replace("\xa0", " "))
            after_break = False
    return "".join(parts).strip()


def unescaped(text: str) -> str:
    """No character has a number of nine digits, and Python refuses to convert one of thousands."""
    return html.unescape(re.sub(r"&#(?=\d{9})", "&amp;#", text))


def _pieces(body: str) -> Iterator[tuple[str, str]]:
    """Each tag that is seen, with the text after it. `html.parser` takes quadratic time on tags that never close."""
    at, tag, unseen = 0, "", ""
    for found in _TAG.finditer(body):
        name = (found["name"] or "").lower()
        # Word writes <o:p> and the like. Any other unknown name is no tag, but text such as <Ana Ruiz>.
        if name and ":" not in name and name.lstrip("/") not in _KNOWN:
            continue
        if not unseen:
            yield tag, body[at : found.start()]
        at, tag = found.end(), name
        if name in _UNSEEN and not found[0].endswith("/>"):
            unseen = unseen or name
        elif name == f"/{unseen}":
            unseen = ""
    yield tag, body[at:]
