from django.db import migrations


class Migration(migrations.Migration):
    """Lifts the default of 200 lines, which is no tool's limit. A project that chose another keeps it."""

    dependencies = [("archive", "0011_briefing_requests")]

    operations = [
        migrations.RunSQL(
            "UPDATE archive_project SET memory_max_lines = NULL WHERE memory_max_lines = 200",
            "UPDATE archive_project SET memory_max_lines = 200 WHERE memory_max_lines IS NULL",
        )
    ]
