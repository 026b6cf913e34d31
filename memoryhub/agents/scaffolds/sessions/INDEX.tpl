$h1 Index of $name

_Active location_: every session is here. No wave has been sealed yet.

$h2 Sessions

$table
