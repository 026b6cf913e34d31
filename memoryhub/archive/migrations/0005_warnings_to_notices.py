from typing import Any

from django.db import migrations


def to_notices(apps: Any, schema_editor: Any) -> None:
    """Keep what could not be read, and give each checkout its project's remote. The rest is derived again."""
    for checkout in apps.get_model("archive", "Checkout").objects.all():
        common = {"kind": "not-stored", "severity": "warning", "remedy": "", "places": []}
        checkout.read_notices = [{**common, "message": text} for text in checkout.read_notices]
        checkout.assessed_from, checkout.identity = "", checkout.project.identity
        checkout.save()


def to_sentences(apps: Any, schema_editor: Any) -> None:
    for checkout in apps.get_model("archive", "Checkout").objects.all():
        checkout.read_notices = [notice["message"] for notice in checkout.read_notices]
        checkout.assessed_from = ""
        checkout.save()


class Migration(migrations.Migration):
    """Apart from the change of columns, which PostgreSQL refuses in a transaction that has changed rows."""

    dependencies = [("archive", "0004_notices")]

    operations = [migrations.RunPython(to_notices, to_sentences)]
