/*
 * Keeps the program from noticing the survey: no collection is set off, no tracer sees it, and no
 * other thread gets the GIL while it holds references to their objects. Needs the GIL.
 */
#pragma once

void alone_begin(void);
void alone_end(void);

/* Call now and then. Lets the other threads run as usual if the survey is taking long. */
void alone_check(void);
