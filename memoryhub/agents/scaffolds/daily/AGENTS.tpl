# Instructions for the agent of $name

## Starting a session

If you were given no briefing, call `memory_brief`, or read `SOUL.md`, `USER.md`, `MEMORY.md`, and the logs of today and yesterday.

## While you work

$habits

## Ending a session

Add what was done, decided and left open to today's log, `memory/YYYY-MM-DD.md`. Add to logs; never rewrite them. Then run `memoryhub close`.
