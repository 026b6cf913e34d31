from django.apps import AppConfig

from memoryhub.archive.signals import purging


class SearchConfig(AppConfig):
    name = "memoryhub.search"

    def ready(self) -> None:
        purging.connect(_sweep)


def _sweep(**kwargs: object) -> None:
    from memoryhub.search.mirror import sweep

    sweep()
