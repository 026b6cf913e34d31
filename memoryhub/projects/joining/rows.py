"""Points rows at another parent, whatever their table. Rows that would then clash become one."""

from typing import Any

from django.db.models import F, ForeignKey, Model, UniqueConstraint
from django.db.models.fields.reverse_related import ManyToOneRel

from memoryhub.archive.reading import batches

Reference = ForeignKey[Any, Any]


def references_to(model: type[Model]) -> list[Reference]:
    """List the foreign keys to a model, with those of many-to-many tables."""
    relations = model._meta.get_fields(include_hidden=True)
    return [relation.field for relation in relations if isinstance(relation, ManyToOneRel)]


def repoint(reference: Reference, old: int, new: int) -> None:
    """Move the rows that refer to `old` to `new`. Where `new` has their twin, that takes over from them."""
    model, name = reference.model, reference.name
    rows = model._base_manager.order_by()
    for key in _unique_keys(reference):
        assert key is not None, f"{reference} needs a rule of its own"
        theirs = {tuple(rest): pk for pk, *rest in rows.filter(**{name: new}).values_list("pk", *key)}
        twins = {
            pk: theirs[tuple(rest)]
            for pk, *rest in rows.filter(**{name: old}).values_list("pk", *key)
            if tuple(rest) in theirs and None not in rest
        }
        for pk, twin in twins.items():
            for inner in references_to(model):
                repoint(inner, pk, twin)
        for batch in batches(twins):
            rows.filter(pk__in=batch).delete()
    rows.filter(**{name: old}).update(**{name: new})


def _unique_keys(reference: Reference) -> list[list[str] | None]:
    """Give the other fields of each unique key that holds the reference, or None for one with a condition."""
    options = reference.model._meta
    keys = [(list(names), True) for names in options.unique_together]
    for constraint in options.constraints:
        if isinstance(constraint, UniqueConstraint):
            named = [vars(each)["name"] for each in constraint.expressions if isinstance(each, F)]
            is_plain = constraint.condition is None and len(named) == len(constraint.expressions)
            keys.append(([*constraint.fields, *named], is_plain))
    return [
        [name for name in names if name != reference.name] if is_plain else None
        for names, is_plain in keys
        if reference.name in names
    ]
