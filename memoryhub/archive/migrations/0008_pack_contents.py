"""Packs each content as `archive.blobs` does, in one transaction, and marks the revisions that only grew."""

import sys
from importlib import import_module
from typing import Any

from django.db import migrations
from django.db.migrations.exceptions import IrreversibleError

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

_triggers = import_module("memoryhub.archive.migrations.0002_immutable_waves")


def _prefix(base: bytes) -> Any:
    return zstd.ZstdDict(base, is_raw=True).as_prefix if len(base) >= 8 else None


class _Packer:
    def __init__(self, blobs: Any) -> None:
        self.blobs = blobs
        # The base and the step of each blob that is packed already.
        self.done: dict[str, tuple[str | None, int]] = {}

    def read(self, digest: str) -> bytes:
        data = bytes(self.blobs.values_list("data", flat=True).get(pk=digest))
        if digest not in self.done:
            return data
        base = self.done[digest][0]
        return zstd.decompress(data, zstd_dict=_prefix(self.read(base) if base else b""))

    def pack(self, digest: str, content: bytes, former: str | None = None, earlier: bytes = b"") -> None:
        base, step, data = None, 0, b""
        if former:
            base, step, reach = former, self.done[former][1] + 1, 1
            while step % (reach * 16) == 0:
                reach *= 16
            while self.done[base][1] > step - reach and (below := self.done[base][0]):
                base = below
            earlier = earlier if base == former else self.read(base)
            options: dict[int, int] = {
                zstd.CompressionParameter.window_log: min(
                    max((len(earlier) + len(content)).bit_length(), 10), 27
                ),
                zstd.CompressionParameter.enable_long_distance_matching: True,
            }
            data = zstd.compress(content, options=options, zstd_dict=_prefix(earlier))
        if not former or len(data) * 5 >= len(content):
            base, step, data = None, 0, zstd.compress(content)
        self.blobs.filter(pk=digest).update(base=base, step=step, data=data)
        self.done[digest] = base, step


def pack_contents(apps: Any, editor: Any) -> None:
    blobs, revisions = (
        apps.get_model("archive", "Blob").objects,
        apps.get_model("archive", "Revision").objects,
    )
    packer = _Packer(blobs)
    outgrown: list[int | None] = []
    last_pk, last_document, former, earlier = None, None, None, b""
    rows = revisions.exclude(blob=None).order_by("document", "pk").values_list("pk", "document", "blob")
    for pk, document, digest in list(rows):
        content = packer.read(digest)
        if document != last_document:
            former = None
        elif set(earlier.split(b"\n")) <= {b"", *content.split(b"\n")}:
            outgrown.append(last_pk)
        if digest not in packer.done:
            packer.pack(digest, content, former, earlier)
        last_pk, last_document, former, earlier = pk, document, digest, content
    for digest in set(blobs.values_list("pk", flat=True)) - packer.done.keys():
        packer.pack(digest, packer.read(digest))
    for start in range(0, len(outgrown), 500):
        revisions.filter(pk__in=outgrown[start : start + 500]).update(is_outgrown=True)
    findings = apps.get_model("archive", "Findings")
    holders = blobs.exclude(secrets=[]).values_list("pk", "secrets")
    findings.objects.bulk_create(findings(blob_id=pk, secrets=secrets) for pk, secrets in holders)
    # So that the room which this frees is given back.
    apps.get_model("archive", "Hub").objects.update(needs_purge=bool(packer.done))
    if editor.connection.vendor == "postgresql":
        editor.execute("SET CONSTRAINTS ALL IMMEDIATE")


def require_no_contents(apps: Any, editor: Any) -> None:
    """Only an empty hub goes back, to load an older backup."""
    if apps.get_model("archive", "Blob").objects.exists():
        raise IrreversibleError("Packed contents cannot be unpacked in place.")


class Migration(migrations.Migration):
    # That one reads contents as they were stored before.
    dependencies = [("archive", "0007_past_and_redaction"), ("distill", "0003_lines_published_before")]

    operations = [
        migrations.RunPython(_triggers.drop_triggers, _triggers.create_triggers),
        migrations.RunPython(pack_contents, require_no_contents),
        migrations.RemoveField("blob", "secrets"),
        migrations.RunPython(_triggers.create_triggers, _triggers.drop_triggers),
    ]
