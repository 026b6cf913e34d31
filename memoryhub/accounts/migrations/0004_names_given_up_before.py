from typing import Any

from django.db import migrations

LEAD = "their name from "


def read_renames_from_the_feed(apps: Any, schema_editor: Any) -> None:
    """Go back through the feed's renames, knowing at each who held which name."""
    holders = dict(apps.get_model("accounts", "User").objects.values_list("username", "pk"))
    renames = apps.get_model("archive", "Event").objects.filter(
        project=None, verb="changed", subject__startswith=LEAD
    )
    for event in renames.order_by("-pk"):
        if user_id := holders.pop(event.who, None):
            name = event.subject.removeprefix(LEAD)[:150]
            holders[name] = user_id
            apps.get_model("accounts", "FormerName").objects.create(
                user_id=user_id, name=name, until=event.at
            )


class Migration(migrations.Migration):
    dependencies = [("accounts", "0003_former_names"), ("archive", "0001_initial")]

    operations = [migrations.RunPython(read_renames_from_the_feed, migrations.RunPython.noop)]
