import hashlib
import re
from typing import Any

import webencodings
from django.db import migrations

_BLOCK = re.compile(r"memoryhub:begin\b[^\r\n]*(.*?)^[^\r\n]*memoryhub:end", re.DOTALL | re.MULTILINE)


def note_published_lines(apps: Any, schema_editor: Any) -> None:
    """The blocks that a project wrote are in the revisions that its exports made."""
    revisions = apps.get_model("archive", "Revision").objects.filter(cause="export", blob__isnull=False)
    found = set()
    for project, data in revisions.values_list("document__project", "blob__data").iterator(100):
        text = webencodings.decode(bytes(data), "utf-8")[0].replace("\r", "\n")
        for block in _BLOCK.findall(text):
            lines = filter(None, map(str.rstrip, block.split("\n")))
            found |= {(project, hashlib.sha256(line.encode()).hexdigest()[:16]) for line in lines}
    model = apps.get_model("distill", "PublishedLine")
    model.objects.bulk_create(model(project_id=project, digest=digest) for project, digest in sorted(found))


class Migration(migrations.Migration):
    dependencies = [("distill", "0002_published_lines")]

    operations = [migrations.RunPython(note_published_lines, migrations.RunPython.noop)]
