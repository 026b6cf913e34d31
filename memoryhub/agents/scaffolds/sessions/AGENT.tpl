$h1 Instructions for the agent of $name

$h2 Starting a session

If you were given no briefing, call `memory_brief`, or read `PROMPT_REPRISE.$ext`, `.agents/MEMORY.$ext` and `.agents/INDEX.$ext`.

$h2 While you work

$habits

$h2 Ending a session

Sessions are numbered from 001. For session NNN:

1. Write `.agents/sessions/NNN-topic.$ext`: a title, the date, what was done and decided, and why.
2. Rewrite `PROMPT_REPRISE.$ext` for the next session, with that session's number in its title.
3. Add a row to `.agents/SESSIONS_HISTORY.$ext`.
4. Add a row to `.agents/INDEX.$ext`.
5. If `.agents/TEST_COVERAGE_ANALYSIS.$ext` exists, add this session to it.
6. Add a section `$h2 Session NNN — topic`, with the tasks done, to the latest `.agents/archives/COMPLETED_TASKS_ARCHIVE_*.$ext`.
7. Run `memoryhub close`, and show its checklist. It rotates when that is due.

`.agents/backup/` is for people: leave it unread and unchanged.
