from django.urls import path

from memoryhub.web.distill import adoption, editor, memory, publish, recheck, review, themes

urlpatterns = [
    path("distil/", editor.distil, name="distil"),
    path("distil/similar/", editor.similar, name="similar-entries"),
    path("distil/marks/", editor.marks, name="distilled-marks"),
    path("review/", review.review, name="review"),
    path("review/undo/<int:step_id>/", review.undo, name="undo-step"),
    path("themes/", themes.themes, name="themes"),
    path("memory/", memory.team_memory, name="team-memory"),
    path("memory/<int:entry_id>/", memory.entry, name="entry"),
    path("memory/<int:entry_id>/edit/", editor.edit, name="edit-entry"),
    path("memory/<int:entry_id>/recheck/", recheck.recheck, name="recheck-entry"),
    path("publish/", publish.publish_all, name="publish-all"),
    path("projects/<slug>/memory/", memory.project_memory, name="memory"),
    path("projects/<slug>/memory/publish/", publish.publish_project, name="publish"),
    path("projects/<slug>/memory/adopt/", adoption.adopt, name="adopt"),
    path("projects/<slug>/memory/block/", adoption.resolve_block, name="resolve-block"),
    path("projects/<slug>/memory/loaded/", publish.loaded, name="loaded"),
]
