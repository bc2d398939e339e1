/* Which of several processes have a finding. */
#pragma once

#include "analysis/findings.h"

/* "in 3 of 8 processes: ranks 0-1, 5 on node1, node2", inert; or NULL if there is nothing to say.
 */
const char *where_text(const struct findings *findings, const struct finding *finding);
