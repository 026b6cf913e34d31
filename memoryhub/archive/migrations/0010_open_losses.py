from typing import Any

from django.db import migrations
from django.db.models import OuterRef, Q, Subquery


def open_losses(apps: Any, schema_editor: Any) -> None:
    """Make a loss of each file that is missing, or whose last edit shrank it."""
    revisions, losses = (apps.get_model("archive", name).objects for name in ("Revision", "Loss"))
    seals = apps.get_model("archive", "WaveFile").objects
    seen = revisions.exclude(cause="history").order_by("-pk")
    latest = seen.filter(pk=Subquery(seen.filter(document=OuterRef("document")).values("pk")[:1]))
    is_lost = Q(shrank=True, document__absence="") | Q(document__absence="deleted")
    for after in latest.filter(is_lost).select_related("document").order_by("pk"):
        document = after.document
        before = seen.filter(document=document, pk__lt=after.pk).exclude(blob=None).first()
        sealed = seals.filter(wave__project=document.project_id, wave__name=document.wave)
        is_stray = document.wave and not sealed.filter(path=document.path.split("/", 3)[-1]).exists()
        if is_stray or after.cause in ("rotation", "restore"):
            document.absence = "moved" if after.cause == "rotation" else "removed"
            document.save(update_fields=["absence"])
        elif before:
            losses.create(document=document, before=before, after=after)
    apps.get_model("archive", "Checkout").objects.update(assessed_from="")


def forget_removals(apps: Any, schema_editor: Any) -> None:
    apps.get_model("archive", "Document").objects.filter(absence="removed").update(absence="deleted")


class Migration(migrations.Migration):
    """Apart from the new table, which PostgreSQL refuses in a transaction that has changed rows."""

    dependencies = [("archive", "0009_losses")]

    operations = [migrations.RunPython(open_losses, forget_removals)]
