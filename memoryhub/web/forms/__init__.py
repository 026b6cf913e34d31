"""Makes a form harmless when it is sent twice (`once`) or was left open (`shown`).

A view that redirects after a change needs only `{% csrf_token %}` in its form, or that token in `hx-vals`.
Otherwise, a view that:

- answers a change with a page returns `carried_out(page)`, with `showing=` for a token or link in it;
- changes nothing on a POST wears `@only_reads`;
- acts on what its page showed takes a `Shown` from `facts`, puts `{% as_shown shown %}` in the form, and
  calls `shown.require(request)`;
- edits stored values does so with `starting_values(form)`, and calls `merge_edits(request, form)`.

Compare under the lock that the change takes.
"""
