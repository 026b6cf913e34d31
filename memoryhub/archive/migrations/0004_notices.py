from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("archive", "0003_git_rules")]

    operations = [
        migrations.AlterField("checkout", "machine", models.CharField(blank=True, max_length=250)),
        migrations.RenameField("checkout", "read_warnings", "read_notices"),
        migrations.RemoveField("checkout", "blocked"),
        migrations.RemoveField("checkout", "damage_warnings"),
        migrations.RemoveField("checkout", "upkeep_warnings"),
        migrations.AddField("checkout", "assessed_notices", models.JSONField(default=list)),
        migrations.AddField("checkout", "job_notices", models.JSONField(default=list)),
    ]
