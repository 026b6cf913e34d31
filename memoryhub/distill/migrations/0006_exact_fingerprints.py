import hashlib
import re
import unicodedata
from collections.abc import Callable
from typing import Any

from django.db import migrations

_UNPRINTABLE = re.compile("[\0-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ufeff\ud800-\udfff]")
_INVISIBLE = (
    "\xad\u034f\u061c\u115f\u1160\u17b4\u17b5\u180b-\u180f\u200b-\u200f\u2060-\u206f\u3164\ufe00-\ufe0f"
    "\uffa0\ufff0-\ufffb\U0001bca0-\U0001bca3\U0001d173-\U0001d17a\U000e0000-\U000e0fff"
)
_FLAGS = ("".join(chr(0xE0000 + ord(letter)) for letter in name) for name in ("gbeng", "gbsct", "gbwls"))
_NEEDED_OR_INVISIBLE = re.compile(
    f"(\U0001f3f4(?:{'|'.join(_FLAGS)})\U000e007f|[0-9#*]\ufe0f\u20e3|[\u1820-\u18aa][\u180b-\u180f]"
    "|[\u3400-\u9fff\U00020000-\U0003ffff][\ufe00-\ufe02\U000e0100-\U000e01ef]|[\xa9\xae][\ufe0e\ufe0f]"
    "|[\u05d0-\u05ea\u0620-\u06ff][\u200e\u200f\u061c]|[\u200e\u200f\u061c](?=[\u05d0-\u05ea\u0620-\u06ff])"
    f"|[^\0-\u05ff\\s{_INVISIBLE}](?:[\ufe0e\ufe0f]\u200d?|[\u200c\u200d]))|[{_INVISIBLE}]"
)
_LABEL = "(?:rule|lesson|decision|fact|tool note|identity) ?: "
_BULLET = r"[-*•] |[0-9]{1,2}[.)] |\[[ x]\] |> (?=[a-z])"
_CODE_SPAN = re.compile(r"(?<!`)(`++)(.+?)(?<!`)\1(?!`)")
_BOLD = re.compile(r"(?<![^\s(])\*\*(?![\s/.])([^*\[\]]++)(?<![\s/\\])\*\*(?=[.,;:!?)]*(?:\s|$))")
_WORD = re.compile(r"""(?<![^\s("'“«])[^\W_]+(?:['’-][^\W_]+)*(?=[.,;:!?)"'”»]*(?:\s|$))""")
_EMPHASIS = re.compile(r"\*\*+|~~|(?<![\w*])[*_]++(?=\S)|(?<=[^\s*_])[*_]++(?![\w*])")


def _visible(text: str) -> str:
    text = _NEEDED_OR_INVISIBLE.sub(r"\1", _UNPRINTABLE.sub(" ", text))
    return " ".join(unicodedata.normalize("NFC", text).split())


def _folded(found: re.Match[str]) -> str:
    word = found[0]
    if len(word) == 1:
        return word if found.start() else word.lower()
    return word.lower() if word.isupper() or word[1:].islower() else word


def exact(text: str) -> str:
    text = re.sub(rf"(?ai)^(?:{_BULLET}|{_LABEL})*", "", _visible(text))
    codes = (
        code[1:-1] if code[0] == code[-1] == " " and code.strip() else code
        for _, code in _CODE_SPAN.findall(text)
    )
    prose = re.sub(r"(?<=[^\s./\\])[.!。]$", "", _BOLD.sub(r"\1", _CODE_SPAN.sub("\0", text)))
    return re.sub("\0", lambda _: next(codes), _WORD.sub(_folded, prose))


def loose(text: str) -> str:
    pieces = re.sub(r"[\[\]]", " ", text.replace("\\", "")).split("`")
    pieces[::2] = _EMPHASIS.sub("", "`".join(pieces[::2])).split("`")
    bare = re.sub(rf"(?ai)^(?:[-*] )?{_LABEL}", "", " ".join("".join(pieces).split()))
    return bare.casefold().rstrip(".!。 ")


def _hash_wordings(apps: Any, essence: Callable[[str], str]) -> None:
    model = apps.get_model("distill", "EntryChange")
    changes = list(model.objects.only("text"))
    for change in changes:
        change.fingerprint = hashlib.sha256(essence(change.text).encode()).hexdigest()
    model.objects.bulk_update(changes, ["fingerprint"], batch_size=200)
    # So that the next run looks at each block again.
    apps.get_model("distill", "LastExport").objects.all().delete()


def forwards(apps: Any, schema_editor: Any) -> None:
    """Hash each wording anew, and take what cannot be seen out of the entries. Their history keeps it."""
    _hash_wordings(apps, exact)
    entries = apps.get_model("distill", "MemoryEntry").objects
    for pk, text in list(entries.values_list("pk", "text")):
        if (visible := _visible(text)) != text:
            entries.filter(pk=pk).update(text=visible)


def backwards(apps: Any, schema_editor: Any) -> None:
    _hash_wordings(apps, loose)


class Migration(migrations.Migration):
    dependencies = [("distill", "0005_statement_cards")]

    operations = [migrations.RunPython(forwards, backwards)]
