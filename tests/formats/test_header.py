from datetime import date

import pytest

from memoryhub.formats.header import document_date


def date_of(text, name="notes.md"):
    return document_date(f".agents/{name}", text.split("\n"))


@pytest.mark.parametrize(
    "header",
    [
        ":date: 2026-05-28",
        ":author: Ana\n:revdate: 28 mai 2026",
        "Ana Ruiz\nv1.2, 2026-05-28: first draft",
        ":date: 2026-05-28\n:revdate: 2026-06-01",
        ":created: 2026-01-02\n:updated: 2026-05-28",
        "\n*Date* : 28 mai 2026 +\n*Statut* : accepté",
        "\n|===\n| Date | 2026-05-28\n| Status | Accepted\n|===",
        "\nDate:: 2026-05-28",
    ],
)
def test_an_asciidoc_header_dates_its_document(header):
    assert date_of(f"= Queue\n{header}\n\n== Context\n\nDate: 2020-01-01", "a.adoc") == date(2026, 5, 28)


@pytest.mark.parametrize(
    "text",
    [
        "---\ntitle: Queue\ndate: '2026-05-28T09:00:00Z'\n---\n# Queue",
        "---\nname: Queue\nmetadata:\n  date: 2026-05-28\n---",
        "---\nlast_updated: 2026-05-28\n---",
        "+++\ndate = 2026-05-28\n+++",
        "Date: May 28, 2026\n\nText.",
        "# Queue\n\n**Date**: 2026-05-28",
        "# Queue\n\n> **Status:** accepted | **Date:** Thursday, 28 May 2026",
        "# Queue\n\n- Due date: 2026-09-01\n- Date: 28/05/2026",
        "# Queue\n\nUpdated: 2026-07-01 · Date: 2026-05-28",
        "# Queue\n\n_Last updated 2026-05-28_",
        "# Queue\n\n**Dernière mise à jour** : 28 mai 2026",
        "# Queue\n\n日期：2026年5月28日",
        "# Queue\n\n2026-05-28\n\nText.",
        "# Queue\n\n| Status | Date |\n|---|---|\n| Accepted | 2026-05-28 |",
        "# Queue\n\n## Status\n\nAccepted\n\n## Date\n\n2026-05-28\n\n## Context",
        "# Queue\n\nDate: 2026-05-28\n\n# Appendix\n\nText.",
        "# Audit of 2026-05-28\n\nText.",
    ],
)
def test_a_markdown_header_dates_its_document(text):
    assert date_of(text) == date(2026, 5, 28)


def test_a_name_counts_last():
    assert date_of("# Audit", "audit-2026-05-28.md") == date(2026, 5, 28)
    assert date_of("Date: 2026-06-01", "audit-2026-05-28.md") == date(2026, 6, 1)


@pytest.mark.parametrize(
    "text",
    [
        "",
        "# Queue\n\nDate: 01/02/2026",
        "# Queue\n\nDate: 2026-02-31",
        "# Queue\n\nDeadline: 2026-05-28\nTarget date: 2026-05-28",
        "# Queue\n\nIt broke on 2026-05-28.",
        "# Queue\n\n2026-05-28 was a bad day.",
        "# Queue\n\n```\ndate: 2026-05-28\n```",
        "# Decisions\n\n## Queue\n\nDate: 2026-05-28",
        "## Queue\n\nDate: 2026-05-28\n\n## Cache",
        "# Queue\n\nDate: 2026-05-28\n\n# Cache\n\nDate: 2026-06-02",
        "# Log\n\n- 2026-05-28: chose a queue\n- 2026-06-02: chose a cache",
        "# Log\n\n2026-05-28: chose a queue\n2026-06-02: chose a cache",
        "# Log\n\n- Date: 2026-05-28, a queue\n- Date: 2026-06-02, a cache",
        "# Log\n\n| Date | What |\n|---|---|\n| 2026-05-28 | Queue |\n| 2026-06-02 | Cache |",
    ],
)
def test_no_date_is_guessed(text):
    assert date_of(text) is None
