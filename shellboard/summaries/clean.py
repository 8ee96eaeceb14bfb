"""Making text that an attacker may have written into a summary that passes the gate, and still reads well."""

import html
import re
import unicodedata

from shellboard.summaries.gate import MAX_SUMMARY, SOURCE_ENDINGS, addresses, is_invisible, refusal
from shellboard.summaries.redact import redact
from shellboard.text import without_escapes

LINK = "(link)"
_MOST_READ = 16_000  # characters; far more than can end up in a summary
_FENCE = re.compile(r"^ {0,8}(```(?=`*+[^`\n]*+$)|~~~).*?(?:^ {0,8}\1[`~]*|\Z)", re.MULTILINE | re.DOTALL)
_CODE = re.compile(r"`++([^`\n]++)`++")
_LINK = re.compile(r"!?\[([^\[\]\n]{0,300})\]\((?:[^()\s]|\([^()\s]{0,200}\)){0,2000}(?: \"[^\"\n]{0,200}\")?\)")
_TAG_NAMES = r"a|b|br|code|details|div|em|h\d|hr|i|img|kbd|li|ol|p|pre|script|span|strong|su[bp]|summary|ul"
_BREAKING_TAGS = ("br", "div", "hr", "li", "p")
_TAG = re.compile(rf"</?({_TAG_NAMES})(?:[\s/][^<>]{{0,500}})?>")
_EMPHASIS = re.compile(r"(?<![\w*/])(\*{1,3}|_|~~)(?=[^\s*_])([^*\n]{1,300}?)(?<=\S)\1(?![\w*])")
_BLOCK_MARK = re.compile(r"^(?:(?:#{1,6}|[-*+•>]|\d{1,3}[.)]|\[[ xX]\]) +){1,4}")
_RULE = re.compile(r"[-=*_|:+ \u2500-\u259f]*")
_FILE_AND_LINE = re.compile(rf"(?<=\w)(\.(?:{'|'.join(SOURCE_ENDINGS)})):(\d{{1,5}})(?::\d+)?(?![\w/])")
_USUAL_PORTS = {"80", "443", "3000", "5000", "8000", "8080", "8443", "8888", "9000"}
_WEB_SUFFIXES = "ai app biz cloud co com dev edu gov info io link me net online org page site tech top xyz zip".split()
_DOTTED_NAME = re.compile(r"(?<![\w./@:-])\.?[A-Za-z_][\w-]{0,60}(?:\.\w{1,60}){0,5}\.(\w{1,30})(?![\w.@]|/|:\d)(\()?")
_ATTRIBUTES = ("id", "in", "is", "at", "am", "ac")  # countries' suffixes that are more often code
_SHIELDS = str.maketrans("*_~", "\ue000\ue001\ue002")  # private-use characters, which no text has by then
_UNSHIELDS = {shield: sign for sign, shield in _SHIELDS.items()}
_SIGNS = str.maketrans({"<": "‹", ">": "›"})


def clean(text: str | None, limit: int = MAX_SUMMARY, *, markdown: bool = True, keep_end: bool = False) -> str | None:
    """None if nothing is left."""
    text = text or ""
    if len(text) > _MOST_READ:  # redacted first, so that no cut leaves half of a secret
        text = redact(_visible(text[-20 * _MOST_READ :] if keep_end else text[: 20 * _MOST_READ]))
        text = text[-_MOST_READ:] if keep_end else text[:_MOST_READ]
    text = redact(_visible(text))
    text = redact(_sentences(_without_markdown(text))) if markdown else " · ".join(filter(str.strip, text.splitlines()))
    text = _DOTTED_NAME.sub(lambda name: _as_code(name) if name[2] else name[0], text)
    text = _without_addresses(
        _FILE_AND_LINE.sub(_spell_line, " ".join(re.sub("~{3,}", "", text.replace("`", "")).split()))
    )
    text = re.sub(r"<(?=[A-Za-z/!?])([^<>]{0,80}>)?", lambda tag: tag[0].translate(_SIGNS), text)
    text = text.replace("](", "] (")
    # Cleaning and cutting can each join or end a word so that it reads as an address.
    text = _cut(_without_addresses(_cut(text, limit, keep_end)), limit, keep_end)
    return text if text and not refusal(text, limit) else None


def _visible(text: str) -> str:
    text = re.sub(r"\r\n?|[\v\f\x85\u2028\u2029]", "\n", without_escapes(text)).replace("\t", " ")
    hidden = {c for c in set(text) if c != "\n" and (is_invisible(c) or unicodedata.category(c) == "Cn")}
    text = re.sub("[⁰¹²³⁴-⁹]+", r"^\g<0>", text.translate(dict.fromkeys(map(ord, hidden))))
    # In pieces, since normalising a long run of marks takes quadratic time.
    text = "".join(unicodedata.normalize("NFKC", text[start : start + 200]) for start in range(0, len(text), 200))
    return re.sub(r"(?<![a-zA-Z0-9])。(?! )", "。 ", text)  # a sentence's end, not a dot in a name


def _without_markdown(text: str) -> str:
    pieces = _CODE.split(_LINK.sub(_link_text, _FENCE.sub("(code)", text)))
    pieces[1::2] = (_DOTTED_NAME.sub(_as_code, code).translate(_SHIELDS) for code in pieces[1::2])
    pieces[::2] = (_visible(html.unescape(_without_tags(prose))) for prose in pieces[::2])
    text = "".join(pieces)
    for _ in range(2):  # one kind may hold another
        text = _EMPHASIS.sub(r"\2", text)
    return text.translate(_UNSHIELDS)


def _without_tags(prose: str) -> str:
    """One that is never closed is being talked about."""
    closed = set(re.findall(r"</(\w{1,9})>", prose)) | {"br", "hr", "img"}
    return _TAG.sub(lambda tag: " " * (tag[1] in _BREAKING_TAGS) if tag[1] in closed else tag[0], prose)


def _link_text(link: re.Match[str]) -> str:
    is_file = not re.search(r"\]\(\s*(?:[a-z]+:|//|www\.)", link[0], re.IGNORECASE)
    return link[1] if is_file else f"{link[1]} {LINK}"


def _as_code(name: re.Match[str]) -> str:
    """`user.email` has a real suffix, but to call it a link would mislead."""
    suffix = name[1].lower()
    is_web = suffix in _WEB_SUFFIXES or (len(suffix) == 2 and suffix not in _ATTRIBUTES)
    is_code = name[2] or name[0].startswith(".") or not is_web
    return name[0][0] + name[0][1:].replace(".", "›") if is_code and refusal(name[0]) else name[0]


def _sentences(text: str) -> str:
    """Headings, list items and table rows each become a sentence."""
    sentences = []
    for line in (line.strip() for line in text.splitlines()):
        if not _RULE.fullmatch(line):
            is_block = line.startswith("|") or _BLOCK_MARK.match(line)
            line = (
                ", ".join(map(str.strip, line.strip("|").split("|"))) if line[0] == "|" else _BLOCK_MARK.sub("", line)
            )
            sentences.append(f"{line}." if is_block and not line.endswith(tuple(".:;,!?。")) else line)
    return "\n".join(sentences)


def _spell_line(place: re.Match[str]) -> str:
    """The gate takes `main.py:42` for a host and its port."""
    has_folder = "/" in place.string[max(place.start() - 100, 0) : place.start()].rpartition(" ")[2]
    return place[0] if place[2] in _USUAL_PORTS and not has_folder else f"{place[1]} line {place[2]}"


def _without_addresses(text: str) -> str:
    kept, position = [], 0
    for start, end in sorted(span for _, span in addresses(text)):
        if start >= position:
            kept += [text[position:start], LINK]
        position = max(position, start + len(text[start:end].rstrip(".,;!?)]>'\"")))
    text = "".join(kept) + text[position:]
    return re.sub(r"[<(]?\(link\)[>)]?(?: \(link\))*", _one_link, text)


def _one_link(links: re.Match[str]) -> str:
    first = links[0].partition(" ")[0]
    return LINK if first in ("((link))", "<(link)>") else first


def _cut(text: str, limit: int, keep_end: bool) -> str:
    if len(text) <= limit:
        return text
    if keep_end:
        return "… " + re.sub(r"^\S{0,30} (?:· )?", "", text[2 - limit :])
    return re.sub(r" \S{0,30}$", "", text[: limit - 1]).rstrip(" .,;:") + "…"
